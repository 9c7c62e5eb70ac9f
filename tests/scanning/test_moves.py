"""Ids and history survive moves, renames and upgrades."""

import itertools
import os
import random
import shutil

import pytest

from ister.catalog.models import (
    Credit,
    Image,
    Item,
    ItemFile,
    Metadata,
    Rating,
)
from scanning.walk import change_writer
from scanning.walk.moves import Trace, match_moves
from tests.support.catalog import files, run, scan
from tests.support.media import write_audio, write_bytes, write_picture, write_video


def move(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)


def ids(path):
    return files()[path]["id"], files()[path]["item_id"]


def item_ids():
    return set(Item.objects.values_list("kind", "pk"))


def test_a_large_move_that_is_stopped_half_way_keeps_every_id(root, monkeypatch):
    for n in range(1, 8):
        episode = write_video(root / f"Harbor/s01e0{n}.mkv")
        os.utime(episode, (n // 2 + 1, n // 2 + 1))  # Pairs that look alike.
    scan(root, "show")
    before = {row["path"][-10:]: (row["id"], row["item_id"]) for row in files().values()}
    move(root / "Harbor", root / "Harbour")
    monkeypatch.setattr(change_writer, "BATCH_FILES", 2)
    portions = []

    def match_once(*traces):
        portions.append(traces)
        if len(portions) > 1:
            raise KeyboardInterrupt
        return match_moves(*traces)

    with monkeypatch.context() as stopping, pytest.raises(KeyboardInterrupt):
        stopping.setattr(change_writer, "match_moves", match_once)
        scan(root, "show")
    assert {path.partition("/")[0] for path in files()} == {"Harbor", "Harbour"}
    scan(root, "show")
    assert {path: ids(path) for path in files()} == {f"Harbour/{k}": v for k, v in before.items()}


def test_renaming_a_show_keeps_every_id(root):
    for n in (1, 2, 3):
        write_video(root / f"Harbor/Season {n}/s0{n}e01.mkv")
    scan(root, "show")
    before, items = ids("Harbor/Season 2/s02e01.mkv"), item_ids()
    move(root / "Harbor", root / "Harbour (2019)")
    scan(root, "show")
    assert (ids("Harbour (2019)/Season 2/s02e01.mkv"), item_ids()) == (before, items)
    assert Item.objects.values_list("title", "year").get(kind="show") == ("Harbour", 2019)
    assert not files("--state", "missing")


def test_moving_one_episode_to_another_show_leaves_the_first_show_alone(root):
    write_video(root / "Harbour/Season 1/s01e01.mkv")
    write_video(root / "Harbour/Season 1/s01e02.mkv")
    scan(root, "show")
    show, before = Item.objects.get(kind="show"), ids("Harbour/Season 1/s01e02.mkv")
    move(root / "Harbour/Season 1/s01e02.mkv", root / "Pier/Season 1/s01e05.mkv")
    scan(root, "show")
    assert ids("Pier/Season 1/s01e05.mkv") == before
    assert Item.objects.get(pk=show.pk).name == "Harbour"
    assert Item.objects.get(pk=before[1]).parent.parent.name == "Pier"


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("libraries", [("Films", "Films"), ("Films", "Kids")])
def test_a_move_across_directories_keeps_its_ids(root, order, libraries):
    write_video(root / "a/Up (2009).mkv")
    write_video(root / "a/Heat (1995).mkv", seconds=2)
    write_video(root / "b/Fargo (1996).mkv", seconds=3)
    names = dict(zip("ab", libraries, strict=True))
    for place in "ab":
        scan(root / place, "movie", names[place])
    before = ids("Up (2009).mkv")
    move(root / "a/Up (2009).mkv", root / "b/Up (2009)/Up (2009).mkv")
    for place in order:
        scan(root / place, "movie", names[place])
    assert ids("Up (2009)/Up (2009).mkv") == before
    assert Item.objects.values_list("library__name", "visible").get(name="Up") == (names["b"], True)
    assert len(files()) == 3


def test_an_upgrade_keeps_its_item_with_a_scan_in_between(root):
    old = write_video(root / "Harbour (2019)/Season 01/s01e01.avi")
    write_video(root / "Pier/Season 1/s01e01.mkv")
    scan(root, "show")
    item = Item.objects.get(links__file__path__endswith=".avi")
    old.unlink()
    scan(root, "show")
    new = "Harbour (2019)/Season 01/Harbour (2019) - S01E01 - Pilot [Bluray-2160p]-X.mkv"
    write_video(root / new, seconds=2)
    scan(root, "show")
    after = Item.objects.get(pk=ids(new)[1])
    assert (after.pk, after.added_at, after.visible) == (item.pk, item.added_at, True)


def test_a_file_renamed_onto_a_known_film_brings_its_history(root, user):
    write_video(root / "Fargo (1996).mkv")
    write_video(root / "Farga (1996).mp4")
    scan(root, "movie")
    Rating.objects.create(user=user, item=Item.objects.get(name="Farga"), value=7)
    move(root / "Farga (1996).mp4", root / "Fargo (1996).mp4")
    scan(root, "movie")
    assert Rating.objects.get().item == Item.objects.get()


def test_a_removed_library_keeps_its_history_for_its_return(root, user):
    write_video(root / "Fargo (1996).mkv")
    write_video(root / "Heat (1995).mkv")
    scan(root, "movie", "Films")
    Rating.objects.create(user=user, item=Item.objects.get(name="Fargo"), value=7)
    assert "1 items" in run("library", "remove", "Films")
    assert (files(), run("library", "list")) == ({}, "")
    assert (root / "Heat (1995).mkv").exists()
    scan(root, "movie", "Cinema")
    assert str(Rating.objects.get().item_id) == files()["Fargo (1996).mkv"]["item_id"]


def trace(inode, name, directory_id=1):
    return Trace(10, 20, inode, name, directory_id)


MOVES = {
    "by inode": ([trace(1, "x"), trace(2, "y")], [trace(2, "a"), trace(1, "b")], {0: 1, 1: 0}),
    "by name on another disk": ([trace(7, "a", 2)], [trace(1, "a"), trace(2, "b")], {0: 0}),
    "ambiguous": ([trace(7, "x", 2)], [trace(1, "a"), trace(2, "b")], {}),
    "a look-alike is no move": ([trace(7, "x")], [trace(1, "a")], {}),
    "without inodes": ([trace(0, "x")], [trace(0, "a")], {0: 0}),
}


@pytest.mark.parametrize(("arrived", "vanished", "pairs"), MOVES.values(), ids=MOVES)
def test_moves_match_one_to_one(arrived, vanished, pairs):
    assert match_moves(arrived, vanished) == pairs


def create_music(rng, root):
    folder = root / rng.choice(["Ann/Tide", "Ann/Tide/CD2", "Bob/Pier (2001)", "Mix", "Bob"])
    if rng.random() < 0.2:
        return write_picture(folder / rng.choice(["cover.jpg", "artist.jpg"]))
    tags = {
        "title": rng.choice(["One", "Two", "Three"]),
        "artist": rng.choice(["Ann", "Bob", "Ann & Bob", "Ann feat. Cy", "Cy & Dee"]),
        "album": rng.choice(["Tide", "Pier"]),
        "number": rng.randint(1, 3),
    }
    tags = {name: value for name, value in tags.items() if rng.random() < 0.8}
    return write_audio(
        folder / f"0{rng.randint(1, 4)} - Song.{rng.choice(['mp3', 'flac'])}", **tags
    )


def create_show(rng, root):
    show = root / rng.choice(["Harbour", "Pier (2001)"])
    stem = f"Season {rng.randint(1, 2)}/" + rng.choice(["e01", "e02", "e03", "s01e01-e02"])
    match rng.choice(["video", "video", "video", "subtitle", "poster", "nfo"]):
        case "video":
            return write_video(show / f"{stem}.mkv", seconds=rng.randint(1, 2))
        case "subtitle":
            return write_bytes(show / f"{stem}.en.srt", b"1\n00:00:00,000 --> 00:00:01,000\nx\n")
        case "poster":
            return write_picture(show / "poster.jpg")
    return write_bytes(show / "tvshow.nfo", b"<tvshow><title>Told</title></tvshow>")


def snapshot(library):
    """Everything that a client can see, without ids."""

    def name(item):
        return item and (
            item.kind,
            item.title,
            item.year,
            item.number,
            name(item.parent),
            name(item.person),
        )

    items = Item.objects.filter(library=library, visible=True)
    mine = {"item__in": items, "file__state": "ok"}
    rows = files("--library", library.name, "--state", "ok").values()
    return [
        sorted(map(repr, part))
        for part in (
            map(name, items),
            [
                (name(link.item), link.file.path, link.start_ms)
                for link in ItemFile.objects.filter(**mine)
            ],
            [(name(image.item), image.file.path) for image in Image.objects.filter(**mine)],
            [(name(row.item), row.title) for row in Metadata.objects.filter(item__in=items)],
            [
                (name(c.item), c.person.name, c.position)
                for c in Credit.objects.filter(item__in=items)
            ],
            [(row["path"], row["streams"], row["reason"]) for row in rows],
        )
    ]


@pytest.mark.parametrize("seed", [0, 1, 2, 12])
@pytest.mark.parametrize(("kind", "create"), [("music", create_music), ("show", create_show)])
def test_any_history_ends_like_a_fresh_scan(root, tmp_path, kind, create, seed):
    rng = random.Random(seed)
    write_bytes(root / "keep.txt", b"The root is never empty")
    counter = itertools.count()
    for _ in range(60):
        present = sorted(path for path in root.rglob("*.*") if path.name != "keep.txt")
        step = rng.choice(["create"] * 4 + ["move", "move folder", "delete", "scan"])
        if step == "scan":
            scan(root, kind)
        elif step == "create" or not present:
            create(rng, root)
        elif step == "delete":
            rng.choice(present).unlink()
        elif step == "move":
            source = rng.choice(present)
            source.replace(rng.choice(present).parent / source.name)
        else:
            folder = root / rng.choice(present).relative_to(root).parts[0]
            folder.rename(
                root / f"{folder.name.split()[0]} {'ABCDEFGH'[next(counter) % 8]}{next(counter)}"
            )
    lived = scan(root, kind).library
    fresh = scan(shutil.copytree(root, tmp_path / "Fresh"), kind).library
    assert snapshot(lived) == snapshot(fresh)
