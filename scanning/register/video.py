"""Films and episodes. Their names decide: a video's title tag is too often a release's name."""

from ister.catalog.identity import title_key
from ister.catalog.kinds import ItemKind, Origin
from ister.db import bulk
from ister.media.facts import Description
from scanning.models import Cuts
from scanning.naming.meanings import Episode, Movie
from scanning.register.plan import KnownFile, Plan, PlannedItem
from scanning.register.slices import episode_slices


def plan_movies(plan: Plan, files: list[KnownFile[Movie]]) -> None:
    for file in files:
        named = file.meaning
        key = (title_key(named.title), named.year)
        ids = {"tmdb": named.tmdb_id, "imdb": named.imdb_id}
        movie = plan.item(ItemKind.MOVIE, key, named.title, file=file, ids=ids, year=named.year)
        plan.link(movie, file, part=named.part or 0, edition=named.edition)
        plan.take_cover(movie, [file])
        _note_ids(plan, movie, file, **ids)


def plan_episodes(plan: Plan, files: list[KnownFile[Episode]]) -> None:
    shared = [file.id for file in files if len(file.meaning.episodes) > 1]
    cuts_ms = dict(bulk.select(Cuts.objects.all(), "file", shared, "file_id", "starts_ms"))
    for file in files:
        named = file.meaning
        key = (title_key(named.show), named.year)
        ids = {"tmdb": named.tmdb_id, "imdb": named.imdb_id, "tvdb": named.tvdb_id}
        show = plan.item(ItemKind.SHOW, key, named.show, file=file, ids=ids, year=named.year)
        _note_ids(plan, show, file, **ids)
        name = f"Season {named.season}" if named.season else "Specials"
        season = plan.item(
            ItemKind.SEASON, (named.season,), name, file=file, parent=show, number=named.season
        )
        episodes = _episodes(plan, season, file)
        chapters = [chapter.start_ms for chapter in file.facts.chapters]
        slices = episode_slices(
            len(episodes), file.facts.duration_ms, chapters, cuts_ms.get(file.id, ())
        )
        for episode, (start_ms, duration_ms) in zip(episodes, slices, strict=True):
            plan.link(
                episode, file, start_ms=start_ms, duration_ms=duration_ms, part=named.part or 0
            )
            if named.title or named.date:
                guess = Description(title=named.title, released=named.date)
                plan.describe(episode, file, guess, Origin.GUESS)


def _episodes(plan: Plan, season: PlannedItem, file: KnownFile[Episode]) -> list[PlannedItem]:
    named = file.meaning
    # A dated episode is numbered by month and day, which keeps a year's season in order.
    numbers = named.episodes or (int((named.date or "")[5:].replace("-", "") or 0),)
    date = None if named.episodes else named.date
    return [
        plan.item(
            ItemKind.EPISODE,
            (date or number,),
            named.title or date or f"Episode {number}",
            file=file,
            parent=season,
            season=named.season,
            number=number,
            details={"date": date} if date else None,
        )
        for number in numbers
    ]


def _note_ids(
    plan: Plan, item: PlannedItem, file: KnownFile[Movie] | KnownFile[Episode], **ids: object
) -> None:
    if known := {scheme: str(value) for scheme, value in ids.items() if value}:
        plan.describe(item, file, Description(ids=known))
