"""What only a large library meets: batches, a limit on work, a process of its own, and rests."""

import asyncio
import threading

import pytest

from dlna import publication
from dlna.config import DlnaConfig
from dlna.content import updating
from dlna.content.index import Index
from dlna.content.libraries import shared_libraries
from dlna.content.rebuilding import update_index_apart
from dlna.content.tree import Tree
from dlna.content.updating import Order, update_index
from dlna.publication import Pace
from dlna.upnp.criteria import SortKey, parse_search
from dlna.upnp.objects import FOLDER, Details, DidlEntry, Format, Resource, mirror
from ister.catalog.models import File
from ister.db import work_limit
from ister.media.formats import Medium
from tests.dlna.conftest import share
from tests.dlna.indexes import add_all, writing
from tests.support.catalog import scan
from tests.support.installation import wait_until
from tests.support.media import write_audio

SONG = Resource("f1", Format(Medium.AUDIO, "mp3", "audio/mpeg"))
# Reading took 10 s and ended at 100 s. Each row: when changes are seen, and when it is read again.
PACES = {
    "changes after a long rest, once they pause": ([500, 501, 503], 506),
    "endless changes after a long rest soon": (range(500, 999), 510),
    "a change soon after, once it has settled": ([105], 115),
    "endless changes after nine times as long": (range(101, 999, 3), 190),
}


@pytest.mark.parametrize(("changes", "expected"), PACES.values(), ids=PACES)
def test_pace(changes, expected):
    pace = Pace(read_s=10, read_at=100)
    moments = range(changes[0], 999)
    due = (now for now in moments if pace.allows(sum(each <= now for each in changes), now))
    assert next(due) == expected


def index_of(folder, name, count):
    with writing(folder / name, name) as (writer, top):
        for half in "ab":
            songs = (
                DidlEntry(f"{name}{half}{n}", f"n{n}", "x", Details(date=f"{n}"), SONG)
                for n in range(count)
            )
            add_all(writer, writer.share(top, half, DidlEntry(name + half, half, FOLDER)), songs)
    return Index(folder / name)


def test_listings_across_batches_and_indexes(tmp_path):
    count = 4000
    tree = Tree([index_of(tmp_path, "p", 3), index_of(tmp_path, "q", count)])

    def ids(container_id, criteria=None, order=()):
        positions = tree.select(container_id, criteria and parse_search(criteria), order)
        return [entry.id for entry in tree.entries_at(positions)]

    in_order = [f"qb{n}" for n in range(count)]
    assert ids("qb") == ids("qb", "*") == in_order
    assert ids("qb", order=(SortKey("dc:title", descending=True),)) == in_order[::-1]
    assert ids("0", 'dc:title = "n2"') == ["pa2", "pb2", "qa2", "qb2"]
    assert ids("q", 'dc:date = "3999" or dc:title = "b"') == ["qb", "qa3999", "qb3999"]
    assert (tree.find("qb96").parent_id, tree.find(f"qb{count}")) == ("qb", None)


def test_a_search_stops_at_the_limit_of_work(tmp_path, monkeypatch):
    tree = Tree([index_of(tmp_path, "p", 1000)])
    monkeypatch.setattr(work_limit, "MAX_WORK_S", 0.01)
    costly = parse_search(" or ".join(f'res@size = "{n}"' for n in range(256)))
    with pytest.raises(work_limit.WorkLimitError):
        tree.select("0", costly, ())
    assert len(tree.select("pa", None, ())) == 1000


def test_mirrors_are_found_and_searched_like_stored_entries(tmp_path):
    count = 4087
    with writing(tmp_path / "index", "L") as (writer, top):
        tracks = [DidlEntry(f"t{n}", f"n{n}", "x", resource=SONG) for n in range(count)]
        add_all(writer, writer.share(top, "a", album := DidlEntry("a", "a", FOLDER)), tracks)
        for name, part in ("p", tracks[:20]), ("q", tracks[10:]):
            artist = writer.share(top, name, DidlEntry(name, name, FOLDER))
            writer.add(artist, "", mirror(album, name), "a", mirrored=[each.id for each in part])
    tree = Tree([index_of(tmp_path, "s", 3), Index(tmp_path / "index")])

    def ids(container_id, criteria=None):
        positions = tree.select(container_id, criteria and parse_search(criteria), ())
        return [entry.id for entry in tree.entries_at(positions)]

    assert ids("q.a") == [f"q.t{n}" for n in range(10, count)]
    assert (tree.find("q.t10").parent_id, tree.find("q.t10").ref_id) == ("q.a", "t10")
    assert [tree.find(absent) for absent in ("q.t9", "r.t9", "p.q.t10")] == [None] * 3
    either = 'dc:title = "n5" or dc:title = "n4000"'
    assert [ids(name, either) for name in ("L", "p", "q.a")] == [
        ["t5", "t4000"],
        ["p.t5"],
        ["q.t4000"],
    ]
    assert ids("0", '@parentID = "p.a"') == ids("p.a")
    assert ids("p.a", "@refID exists false") == []


def test_batches_and_another_process_read_the_same(transactional_db, tmp_path, monkeypatch):
    for n in range(6):
        tags = {"artist": f"Artist {n // 4}", "album": f"Album {n // 2}", "genre": "Jazz"}
        write_audio(tmp_path / f"{n // 2}/{n}.mp3", title=f"Song {n}", **tags)
    share(tmp_path, "music")
    [library] = shared_libraries()
    apart = Tree([Index(asyncio.run(update_index_apart(Order(library, DlnaConfig()))))])
    monkeypatch.setattr(updating, "WORKS_AT_A_TIME", 2)
    monkeypatch.setattr(updating, "FILES_AT_A_TIME", 4)
    batched = Tree([Index(update_index(Order(library, DlnaConfig())))])

    def below(tree, object_id="0"):
        children = tree.entries_at(tree.select(object_id, None, ()))
        return [text for each in children for text in (repr(each), *below(tree, each.id))]

    assert len(below(apart)) > 30
    assert below(apart) == below(batched)


def test_a_restart_shows_the_last_state_until_the_new_one_is_read(dlna, tmp_path, monkeypatch):
    may_read, readings = threading.Event(), []

    async def load_when_allowed(order):
        readings.append(order)
        await asyncio.to_thread(may_read.wait, 20)
        return await update_index_apart(order)

    monkeypatch.setattr(updating, "MAX_SMALL_FILES", 0)
    monkeypatch.setattr(publication, "update_index_apart", load_when_allowed)
    write_audio(tmp_path / "Old.mp3")
    share(tmp_path, "folder")
    may_read.set()
    tv = dlna.connect()
    wait_until(lambda: tv.outline() == [("Shelf", ["Old.mp3"])])
    dlna.stop()

    may_read.clear()
    write_audio(tmp_path / "Young.mp3")
    scan(tmp_path, "folder")
    tv = dlna.connect()
    assert tv.outline("Shelf") == ["Old.mp3"]
    may_read.set()
    wait_until(lambda: tv.outline("Shelf") == ["Old.mp3", "Young.mp3"])
    dlna.stop()

    readings.clear()
    assert dlna.connect().outline("Shelf") == ["Old.mp3", "Young.mp3"]
    dlna.stop()
    assert readings == []

    File.objects.filter(path="Young.mp3").delete()  # As if restored, at the same revision.
    tv = dlna.connect()
    wait_until(lambda: tv.outline("Shelf") == ["Old.mp3"])
