"""A person is stored once, is told from namesakes by ids, and is seen through visible works."""

import pytest

from ister.catalog.kinds import ACTING, ItemKind
from ister.catalog.models import Item, Library
from ister.catalog.queries.people import credits_by_item
from ister.catalog.queries.scope import Scope
from ister.catalog.search.query import search
from tests.scanning.test_identity import put
from tests.support.catalog import run, scan
from tests.support.media import write_audio

US, UK = (f"00000000-0000-0000-0000-00000000000{n}" for n in (1, 2))


def film(root, title, *actors):
    cast = "".join(
        f"<actor><name>{name}</name><tmdbid>{pk}</tmdbid></actor>" for name, pk in actors
    )
    put(root, f"{title}/{title}.mkv")
    put(root, f"{title}/movie.nfo", f"<movie><plot>Plot</plot>{cast}</movie>")


def cast(title):
    item = Item.objects.get(title=title)
    credits = credits_by_item(Scope.of([item.library]), [item.pk], ACTING)[item.pk]
    return [credit.person_id for credit in credits]


def listed(name):
    people = Scope.of([Library.objects.get(name=name)]).listable(ItemKind.PERSON)
    return sorted(people.filter(kind=ItemKind.PERSON).values_list("title", flat=True))


@pytest.mark.parametrize("step", [1, -1])
def test_an_actor_who_also_sings_is_one_person_and_outlives_the_music(root, step):
    film(root / "Films", "Moon (1987)", ("Cher", 1), ("Nic", 2))
    write_audio(root / "Music/Cher/Believe/01.flac", artist="Cher", album="Believe")
    write_audio(root / "Music/Bo/Bee/01.flac", artist="Bo", album="Bee")
    for name, library_type in [("Films", "movie"), ("Music", "music")][::step]:
        scan(root / name, library_type)
    cher = Item.objects.get(title="Cher")
    assert cher.library is None and cast("Moon")[0] == cher.pk == cher.works.first().person_id
    assert (listed("Films"), listed("Music")) == (["Cher", "Nic"], ["Bo", "Cher"])
    films = Library.objects.get(name="Films").pk
    assert [search(name, Scope((films,), (0,)), kinds=["person"]) for name in ("Cher", "Bo")] == [
        [cher],
        [],
    ]
    run("library", "remove", "Music")
    assert cast("Moon")[0] == cher.pk
    assert not Item.objects.filter(title="Bo").exists()


def test_actors_are_told_apart_and_joined_by_their_ids(root):
    film(root, "One (2001)", ("Chris Evans", 1))
    film(root, "Two (2002)", ("Chris Evans", 2), ("Christopher Evans", 1))
    scan(root, "movie")
    assert cast("One") == cast("Two")[1:] != cast("Two")[:1]
    put(root, "Two (2002)/movie.nfo", "<movie><plot>No cast</plot></movie>")
    scan(root, "movie")
    assert (cast("Two"), listed("Library")) == ([], ["Chris Evans"])


def test_namesakes_are_told_apart_by_their_nfos_whenever_those_arrive(root):
    for land in ("US", "UK"):
        write_audio(
            root / land / "Nirvana/Best/01.flac", artist="Nirvana", album="Best", title=land
        )
    scan(root, "music")
    for land, mbid in (("US", US), ("UK", UK)):
        text = f"<artist><musicbrainzartistid>{mbid}</musicbrainzartistid></artist>"
        put(root, f"{land}/Nirvana/artist.nfo", text)
        scan(root, "music")
    tracks = Item.objects.filter(kind="track", visible=True)
    assert len({(track.person_id, track.parent.person_id) for track in tracks}) == 2
    assert all(track.person_id == track.parent.person_id for track in tracks)
    assert listed("Library") == ["Nirvana", "Nirvana"]


def test_a_retagged_artist_keeps_their_row_unless_another_library_has_them(root):
    for name in ("A", "B"):
        write_audio(root / name / "x/y/01.flac", artist="Ann", album="Sea")
        scan(root / name, "music")
    ann = Item.objects.get(kind="person")
    write_audio(root / "A/x/y/01.flac", artist="Anna", album="Sea")
    scan(root / "A", "music")
    assert (listed("A"), listed("B")) == (["Anna"], ["Ann"])
    write_audio(root / "B/x/y/01.flac", artist="Annie", album="Sea")
    scan(root / "B", "music")
    assert Item.objects.get(title="Annie").pk == ann.pk
