"""An admin's splits and merges outlast scans, moves and upgrades, and lose nothing."""

import shutil

import pytest

from ister.catalog.kinds import Origin
from ister.catalog.models import ExternalId, File, Item, Library, Rating, WatchStatus
from ister.catalog.queries.items import find_item
from ister.catalog.queries.scope import Scope
from ister.errors import IsterError
from scanning.register import by_hand
from tests.scanning.test_identity import item_of, play, put, works
from tests.support.catalog import run, scan
from tests.support.media import write_audio

ONE, TWO = "A/Crash (2004)/Crash (2004).mkv", "B/Crash (2004)/Crash (2004).mkv"


def item(path, kind=None):
    return Item.objects.get(pk=item_of(path, kind))


def split(path, *others, kind=None):
    ids = File.objects.filter(path__in=(path, *others)).values_list("pk", flat=True)
    return by_hand.split_item(item(path, kind), list(ids))


def rescan(root, library_type):
    """Plan every file again, as a new release does."""
    File.objects.update(read_version=0)
    scan(root, library_type)


def test_a_split_outlasts_rescans_moves_and_upgrades(root):
    put(root, ONE)
    put(root, TWO)
    scan(root, "movie")
    play(TWO)
    old, new = item_of(ONE), split(TWO).pk
    assert (item_of(ONE), item_of(TWO)) == (old, new)
    assert (WatchStatus.objects.get().item_id, Rating.objects.get().item_id) == (new, old)
    rescan(root, "movie")
    shutil.move(root / "B", root / "C")
    scan(root, "movie")
    moved = "C" + TWO[1:]
    assert (item_of(ONE), item_of(moved)) == (old, new)
    for path, expected in ((moved, new), (ONE, old)):
        (root / path).unlink()
        scan(root, "movie")
        put(root, better := path.replace(".mkv", " Bluray-2160p.mkv"))
        scan(root, "movie")
        assert item_of(better) == expected
    assert by_hand.regroup_by_files(Item.objects.get(pk=new)) == old
    assert len(works("movie")) == 1 and WatchStatus.objects.get().item_id == old


def test_a_merge_outlasts_different_ids_and_upgrades_and_can_be_split_again(root):
    put(root, one := "Leon (1994) {tmdb-101}/Leon (1994).mkv")
    put(root, two := "The Professional (1995) {tmdb-5}/The Professional (1995).mkv")
    scan(root, "movie")
    play(one)
    target = by_hand.merge_items(item(two), item(one))
    assert (target.title, Rating.objects.get().item_id) == ("The Professional", target.pk)
    rescan(root, "movie")
    (root / one).unlink()
    put(root, one := one.replace(".mkv", " Bluray-2160p.mkv"))
    scan(root, "movie")
    assert item(one) == item(two) == target == Item.objects.get(visible=True)
    assert item(one).title == "The Professional"
    assert split(one).title == "Leon"
    rescan(root, "movie")
    assert works("movie") == [[one], [two]]


@pytest.mark.parametrize("library", ["Films", "Other"])
def test_splits_and_merges_return_with_a_library_that_was_removed(root, library):
    for path in (ONE, TWO, "Leon (1994).mkv", "The Professional (1995).mkv"):
        put(root, path)
    scan(root, "movie", "Films")
    split(TWO)
    by_hand.merge_items(item("Leon (1994).mkv"), item("The Professional (1995).mkv"))
    before = works("movie"), item_of(ONE), item_of(TWO)
    run("library", "remove", "Films")
    scan(root, "movie", library)
    assert (works("movie"), item_of(ONE), item_of(TWO)) == before


def test_a_split_moves_to_another_library_with_its_files(root):
    for path in (f"Old/{ONE}", f"Old/{TWO}", "Old/Up (2009).mkv", "New/Heat (1995).mkv"):
        put(root, path)
    for name in ("Old", "New"):
        scan(root / name, "movie", name)
    before = item_of(ONE), split(TWO).pk
    for folder in "AB":
        shutil.move(root / "Old" / folder, root / "New" / folder)
    for name in ("New", "Old"):
        scan(root / name, "movie", name)
    assert (item_of(ONE), item_of(TWO)) == before


def test_shows_merge_with_their_episodes_and_take_in_new_ones(root):
    paths = ["Money Heist/S01E01.mkv", "La Casa/S01E01.mkv", "La Casa/S01E02.mkv"]
    for path in paths:
        put(root, path)
    scan(root, "show")
    play(paths[1])
    second = item_of(paths[2])
    show = by_hand.merge_items(item(paths[0], "show"), item(paths[1], "show"))
    assert item_of(paths[0]) == item_of(paths[1]) == WatchStatus.objects.get().item_id
    put(root, third := "La Casa/Season 2/S02E01.mkv")
    scan(root, "show")
    assert (item_of(paths[2]), item(third, "show")) == (second, show)
    new = split(*paths[1:], third, kind="show")
    put(root, fourth := "La Casa/Season 2/S02E02.mkv")
    scan(root, "show")
    assert (item(fourth, "show"), new.title) == (new, "La Casa")
    assert item_of(paths[0]) != item_of(paths[1]) == WatchStatus.objects.get().item_id


def test_one_episode_of_a_double_file_is_split_alone(root):
    put(root, "Harbour/S01E01-E02.mkv")
    put(root, single := "Harbour/S01E02.mkv")
    scan(root, "show")
    double = File.objects.get(path__contains="E01").pk
    by_hand.split_item(item(single), [double])
    rescan(root, "show")
    assert sorted(Item.objects.filter(kind="episode").values_list("number", flat=True)) == [1, 2, 2]


def test_an_id_that_an_admin_picked_joins_films(root):
    put(root, one := "Leon (1994) {tmdb-101}.mkv")
    put(root, two := "The Professional (1995).mkv")
    scan(root, "movie")
    picked = item(two)
    for origin, count in ((Origin.PROVIDER, 2), (Origin.MANUAL, 1)):
        ExternalId.objects.create(item=picked, origin=origin, scheme="tmdb", value="101")
        assert by_hand.regroup(picked) == picked.pk
        rescan(root, "movie")
        assert len(works("movie")) == count
    assert item(one) == picked


def test_people_are_merged_and_split(root):
    albums = {"Beatles/Help": "Beatles", "x/Rain": "The Beatles", "y/Sun": "The Beatles"}
    for folder, artist in albums.items():
        write_audio(root / folder / "01.flac", artist=artist, album=folder[-4:], title="T")
    scan(root, "music")
    band, other = (Item.objects.get(title=name) for name in ("The Beatles", "Beatles"))
    by_hand.merge_items(band, other)
    new = by_hand.split_item(band, [File.objects.get(path="y/Sun/01.flac").pk])
    rescan(root, "music")
    for folder, person in zip(albums, (band, band, new), strict=True):
        track = item(f"{folder}/01.flac")
        assert track.person == track.parent.person == track.credits.get().person == person
    assert find_item(Scope.of(Library.objects.all()), other.pk) == band
    by_hand.regroup_by_files(band)
    assert item("Beatles/Help/01.flac").person.title == "Beatles"


def test_what_cannot_be_done_is_refused_and_changes_nothing(root):
    for number in (1, 2):
        write_audio(root / f"Ann/Sea/0{number}.flac", artist="Ann", album="Sea", title=f"T{number}")
    scan(root, "music")
    before = set(Item.objects.values_list("pk", "key"))
    album, ids = Item.objects.get(kind="album"), list(File.objects.values_list("pk", flat=True))
    for chosen, message in (
        ([], "at least"),
        (ids, "not all"),
        ([0], "belong"),
        (ids[1:], "folder"),
    ):
        with pytest.raises(IsterError, match=message):
            by_hand.split_item(album, chosen)
    for other, message in ((album, "different"), (album.person, "one kind")):
        with pytest.raises(IsterError, match=message):
            by_hand.merge_items(album, other)
    assert set(Item.objects.values_list("pk", "key")) == before
