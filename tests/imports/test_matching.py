from ister.accounts.visibility import scope_of
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import ExternalId, Item
from metadata.imports.index import Index
from metadata.imports.matching import AMBIGUOUS, NOT_FOUND, find
from metadata.imports.records import Work
from tests.imports.conftest import EPISODES, FILMS, SONGS, item_at, write_songs
from tests.support.catalog import scan

SALT, OLD_DUNE, DUNE, AMELIE = FILMS


def check(user, cases):
    index = Index(scope_of(user))

    def found(work):
        match = find(index, work)
        links = (Item.objects.get(pk=one.pk).links.get() for one in match.items)
        return match.reason or " ".join(link.file.path for link in links)

    assert {rule: found(work) for rule, (work, _) in cases.items()} == {
        rule: wanted for rule, (_, wanted) in cases.items()
    }


def test_films(films, user):
    def film(title, tmdb=None, **said):
        return Work(ItemKind.MOVIE, title, ids=(("tmdb", tmdb),) if tmdb else (), **said)

    ExternalId.objects.create(item=item_at(SALT), scheme="tmdb", value="5", origin=Origin.PROVIDER)
    cases = {
        "id before path": (film("Salt", "438631", path=f"/m/{SALT}"), DUNE),
        "path before title": (film("Salt", path=f"/m/{OLD_DUNE}"), OLD_DUNE),
        "a guessed id": (film("Sel", "5"), SALT),
        "path before a guessed id": (film("Sel", "5", path=f"/m/{OLD_DUNE}"), OLD_DUNE),
        "Windows": (film("Sel", path=r"\\nas\m\SALT (1994)\salt (1994).MKV"), SALT),
        "macOS": (film("Le Destin", path="/Volumes/m/Ame\u0301lie (2001).mkv"), AMELIE),
        "the year decides": (film("Dune", year=1984), OLD_DUNE),
        "two of a name": (film("Dune"), AMBIGUOUS),
        "another year": (film("Salt", year=2010), NOT_FOUND),
        "another id": (film("Dune", "841", year=2021), NOT_FOUND),
        "original title": (film("Sel", original_title="SALT!"), SALT),
    }
    check(user, cases)


def test_episodes(shows, user):
    def episode(show, tvdb=None, number=1, **said):
        above = Work(ItemKind.SHOW, show, ids=(("tvdb", tvdb),) if tvdb else ())
        return Work(ItemKind.EPISODE, "Pilot", show=above, group=1, number=number, **said)

    harbour, double, quay = EPISODES
    cases = {
        "the show's id": (episode("Kai", "77"), quay),
        "a namesake": (episode("Quay", "78"), NOT_FOUND),
        "the show's title": (episode("Harbour"), harbour),
        "path": (episode("Hafen", path=f"/tv/{harbour}"), harbour),
        "another show's path": (episode("Pier", path="/tv/Pier/Season 1/S01E01.mkv"), NOT_FOUND),
        "a range": (episode("Harbour", number=2, last_number=3), f"{double} {double}"),
        "one of a file": (episode("Harbour", number=3), double),
    }
    check(user, cases)


def test_tracks(user, tmp_path):
    def song(title, artist, album, **said):
        return Work(ItemKind.TRACK, title, artists=(artist,), album=album, **said)

    recording = "5a1c6f0e-0000-4000-8000-000000000001"
    lock = {"title": "Lock", "artist": "Cy", "number": "1", "musicbrainz_trackid": recording}
    more = {f"Cy/{album}/01.flac": lock | {"album": album} for album in ("Best", "Gates")}
    scan(write_songs(tmp_path / "Music", SONGS | more), "music")
    ids = (("musicbrainz_recording", recording.upper()),)
    weir, sluice, other_weir = SONGS
    cases = {
        "one recording, by path": (
            song("L", "C", "G", ids=ids, path="/m/Cy/Gates/01.flac"),
            "Cy/Gates/01.flac",
        ),
        "one recording, by album": (song("Lock", "Cy", "Best", ids=ids), "Cy/Best/01.flac"),
        "one recording, twice": (song("Lock", "Cy", "Live", ids=ids), AMBIGUOUS),
        "a lower root": (song("x", "y", "z", path=f"/m/all/{other_weir}"), other_weir),
        "a higher root": (song("x", "y", "z", path=f"Music/{weir}"), weir),
        "another artist's path": (song("Weir", "Di", "Locks", path="Di/Locks/01.mp3"), NOT_FOUND),
        "tags": (song("weir", "BO", "Locks"), other_weir),
        "another album": (song("Sluice", "Ann", "Hits", length_ms=1000), sluice),
        "another length": (song("Sluice", "Ann", "Live", length_ms=9000), NOT_FOUND),
        "a subtitle": (song("Sluice (Mono)", "Ann", "Locks", number=2, length_ms=1000), sluice),
        "a bonus track": (
            song("Sluice (Demo)", "Ann", "Locks", number=9, length_ms=1000),
            NOT_FOUND,
        ),
    }
    check(user, cases)
