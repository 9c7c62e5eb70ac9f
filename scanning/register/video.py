"""Films and episodes. Their names decide: a video's title tag is too often a release's name."""

from itertools import accumulate
from typing import Any

from ister.catalog.identity import title_key
from ister.catalog.kinds import ItemKind, Origin
from ister.db import bulk
from ister.media.facts import Description
from scanning.models import Cuts
from scanning.naming.meanings import Episode, Movie
from scanning.register.discs import UNUSED, UNUSED_REASON, Disc, Title, discs_of, length_ms
from scanning.register.plan import KnownFile, Plan, PlannedItem
from scanning.register.slices import episode_slices


def plan_movies(plan: Plan, files: list[KnownFile[Movie]]) -> None:
    discs = discs_of(files)
    features = {disc: disc.feature() for disc in set(discs.values())}
    for file in files:
        named, part = file.meaning, file.meaning.part or 0
        if disc := discs.get(file.id):
            if not _is_used(plan, file, features[disc]):
                continue
            part = _part(file, features[disc], disc.first_part(), is_in_set=bool(disc.number))
        ids = {"tmdb": named.tmdb_id, "imdb": named.imdb_id}
        movie = _titled(plan, ItemKind.MOVIE, named.title, file, ids)
        plan.link(movie, file, part=part, edition=named.edition)
        plan.take_cover(movie, [file])


def plan_episodes(plan: Plan, files: list[KnownFile[Episode]]) -> None:
    shared = [file.id for file in files if len(file.meaning.episodes) > 1]
    cuts_ms = dict(bulk.select(Cuts.objects.all(), "file", shared, "file_id", "starts_ms"))
    discs = discs_of(files)
    for file in files:
        named = file.meaning
        numbers, part = named.episodes, named.part or 0
        if disc := discs.get(file.id):
            titles = _episode_titles(disc, named)
            pieces = [piece for title in titles.values() for piece in title]
            if not _is_used(plan, file, pieces):
                continue
            if len(pieces) > 1 or not (numbers or named.date):
                _plan_disc_episodes(plan, file, disc, titles)
                continue
        episodes = _episodes(plan, file, numbers)
        chapters = [chapter.start_ms for chapter in file.facts.chapters]
        slices = episode_slices(
            len(episodes), file.facts.duration_ms, chapters, cuts_ms.get(file.id, ())
        )
        for episode, (start_ms, duration_ms) in zip(episodes, slices, strict=True):
            stretch = {"start_ms": start_ms, "duration_ms": duration_ms}
            plan.link(episode, file, part=part, edition=named.edition, **stretch)


def _titled(
    plan: Plan,
    kind: ItemKind,
    title: str,
    file: KnownFile[Movie] | KnownFile[Episode],
    ids: dict[str, Any],
) -> PlannedItem:
    """Return a film or a show."""
    year, other_title = file.meaning.year, file.meaning.title_with_year
    details = {"title_with_year": other_title} if other_title else None
    key = (title_key(title), year)
    item = plan.item(kind, key, title, file=file, ids=ids, year=year, details=details)
    if known := {scheme: str(value) for scheme, value in ids.items() if value}:
        plan.describe(item, file, Description(ids=known))
    return item


def _season(plan: Plan, file: KnownFile[Episode]) -> PlannedItem:
    named = file.meaning
    ids = {"tmdb": named.tmdb_id, "imdb": named.imdb_id, "tvdb": named.tvdb_id}
    show = _titled(plan, ItemKind.SHOW, named.show, file, ids)
    name = f"Season {named.season}" if named.season else "Specials"
    key = (named.season,)
    return plan.item(ItemKind.SEASON, key, name, file=file, parent=show, number=named.season)


def _episodes(plan: Plan, file: KnownFile[Episode], numbers: tuple[int, ...]) -> list[PlannedItem]:
    """Return the episodes with these numbers; without any, that of the file's date."""
    named, season = file.meaning, _season(plan, file)
    date = None if numbers else named.date
    segment, disc = named.segment or "", named.disc or 0
    if date:
        # Month and day number it. In a season that spans years, `disc` keeps the years in order.
        year, numbers = int(date[:4]), (int(date[5:].replace("-", "")),)
        disc = 0 if year == named.season else year
    traits = dict(named.traits, disc=named.disc, segment=segment)
    # "7.5" is never episode 7, whereas "7a" may be a copy of it.
    suffix = "" if segment.isalpha() else segment
    episodes = [
        plan.item(
            ItemKind.EPISODE,
            (date or f"{number}{suffix}",),
            named.title or date or f"Episode {number}{segment}",
            file=file,
            traits=traits,
            parent=season,
            season=named.season,
            disc=disc,
            number=number,
            details={"date": date} if date else None,
        )
        for number in numbers
    ]
    if named.title or named.date:
        for episode in episodes:
            guess = Description(title=named.title, released=named.date)
            plan.describe(episode, file, guess, Origin.GUESS)
    return episodes


def _episode_titles(disc: Disc, named: Episode) -> dict[str, Title]:
    is_one = len(named.episodes) == 1 or named.date
    return {"": disc.feature()} if is_one else disc.episodes(len(named.episodes))


def _plan_disc_episodes(
    plan: Plan, file: KnownFile[Episode], disc: Disc, titles: dict[str, Title]
) -> None:
    """Link a disc's video to the episodes that its folder names, or else to one for its title."""
    named = file.meaning
    position, name = next((n, t) for n, t in enumerate(titles) if file.id in _ids(titles[t]))
    title = titles[name]
    if not (named.episodes or named.date):
        number = disc.first_episode() + position
        label = f"Disc {disc.number}, title" if disc.number else "Title"
        episode = plan.item(
            ItemKind.EPISODE,
            ("disc", disc.number or title_key(disc.root.rpartition("/")[2]), name),
            f"{label} {position + 1}",
            file=file,
            parent=_season(plan, file),
            season=named.season,
            disc=disc.number or 0,
            number=number,
            details={"on_disc": True},  # Its number is only its place there.
        )
        plan.link(episode, file, part=_part(file, title))
    elif len(titles) == (len(named.episodes) or 1):
        (episode,) = _episodes(plan, file, named.episodes[position : position + 1])
        plan.link(episode, file, part=_part(file, title))
    else:
        _share_out(plan, file, [piece for title in titles.values() for piece in title])


def _share_out(plan: Plan, file: KnownFile[Episode], pieces: Title) -> None:
    """Give each episode an equal share of pieces that play one after the other."""
    numbers, position = file.meaning.episodes, _ids(pieces).index(file.id)
    edges = [0, *accumulate(piece.duration_ms for piece in pieces)]
    first_ms, last_ms = edges[position : position + 2]
    shares = episode_slices(len(numbers), length_ms(pieces), ())
    for number, (start_ms, duration_ms) in zip(numbers, shares, strict=True):
        start, end = max(start_ms, first_ms), min(start_ms + (duration_ms or 0), last_ms)
        if start < end:
            (episode,) = _episodes(plan, file, (number,))
            stretch = {"start_ms": start - first_ms, "duration_ms": end - start}
            plan.link(episode, file, part=position + 1, **stretch)


def _ids(title: Title) -> list[int]:
    return [piece.file_id for piece in title]


def _part(file: KnownFile[Any], title: Title, first: int = 1, *, is_in_set: bool = False) -> int:
    return first + _ids(title).index(file.id) if is_in_set or len(title) > 1 else 0


def _is_used(plan: Plan, file: KnownFile[Any], pieces: Title) -> bool:
    is_used = file.id in _ids(pieces)
    plan.notes[file.id] = ("", "") if is_used else (UNUSED, UNUSED_REASON)
    return is_used
