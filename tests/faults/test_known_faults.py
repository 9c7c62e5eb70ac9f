"""What users report of other servers, where no feature's own tests show it."""

import errno
import io
import os
from datetime import timedelta

import pytest
from django.utils import timezone

from ister.catalog.models import Item, Line, Playlist, PlaylistEntry, Rating, Stream, WatchStatus
from ister.jobs import todo
from ister.jobs.run import Run
from ister.jobs.todo import pending_jobs
from ister.media.embedded_subtitles import extract_subtitles
from ister.storage import mounts
from ister.storage.local import LocalStorage
from ister.streaming.hls.service import encoders
from scanning.doctor import check_directories
from scanning.models import FullWalk
from scanning.watch import Watcher
from tests.support.catalog import files, run_jobs, scan
from tests.support.films import subtitled
from tests.support.media import write_bytes, write_video

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("share", ["", "/Films"], ids=["the root", "inside"])
def test_a_network_share_is_polled_every_minute(tmp_path, monkeypatch, share):
    write_video(tmp_path / "Films/Up.mkv")
    scan(tmp_path, "movie")
    monkeypatch.setattr(mounts, "mount_points", lambda: {"/": "ext4", f"{tmp_path}{share}": "nfs4"})
    for seconds, is_due in ((30, False), (61, True)):
        FullWalk.objects.update(finished_at=timezone.now() - timedelta(seconds=seconds))
        Watcher().tend()
        assert pending_jobs().filter(stage="walk").exists() == is_due
    assert "network file system" in str(list(check_directories()))


@pytest.mark.parametrize("change", ["rename", "upgrade"])
def test_all_user_state_and_the_date_added_follow_an_episode(tmp_path, user, change):
    old = write_video(tmp_path / "Harbour/Season 1/s01e01.mkv")
    write_video(tmp_path / "Pier/Season 1/s01e01.mkv", seconds=2)
    library = scan(tmp_path, "show").library
    episode = Item.objects.get(pk=files()["Harbour/Season 1/s01e01.mkv"]["item_id"])
    WatchStatus.objects.create(user=user, item=episode, watched=True)
    Rating.objects.create(user=user, item=episode, value=8)
    playlist = Playlist.objects.create(user=user, library=library, name="Mine")
    PlaylistEntry.objects.create(playlist=playlist, item=episode, position=1)
    new = "Harbour/Season 1/Harbour - S01E01 - Pilot [Bluray-2160p]-X.mkv"
    if change == "rename":
        old.rename(tmp_path / new)
    else:
        old.unlink()
        scan(tmp_path, "show")
        write_video(tmp_path / new, seconds=3)
    scan(tmp_path, "show")
    now = Item.objects.get(pk=files()[new]["item_id"], visible=True, added_at=episode.added_at)
    assert [model.objects.get().item for model in (WatchStatus, Rating, PlaylistEntry)] == [now] * 3


def test_a_huge_game_is_never_opened(tmp_path, monkeypatch):
    os.truncate(write_bytes(tmp_path / "ps2/Quest (USA).iso", b"x"), 72 * 10**9)
    opened = []
    monkeypatch.setattr(
        "ister.jobs.decoders.decode", lambda _, inputs, **options: iter(opened.extend(inputs) or ())
    )
    scan(tmp_path, "game", quick=False)
    row = files()["ps2/Quest (USA).iso"]
    assert (row["title"], row["size"], opened) == ("Quest", 72 * 10**9, [])


def test_an_unreadable_root_changes_nothing(tmp_path, monkeypatch):
    def refuse(storage, folder):
        raise OSError(errno.EIO, "Input/output error")

    write_video(tmp_path / "Up (2009).mkv")
    scan(tmp_path, "movie")
    before = files()
    with monkeypatch.context() as patch:
        patch.setattr(LocalStorage, "list", refuse)
        assert "Input/output error" in scan(tmp_path, "movie").error
        assert files() == before
    assert (scan(tmp_path, "movie").error, files()) == ("", before)


@pytest.mark.parametrize("changed", ["size", "mtime"])
def test_a_half_copied_file_is_read_again_when_either_size_or_time_changes(tmp_path, changed):
    path = write_video(tmp_path / "Up (2009).mkv")
    whole, time_ns = path.read_bytes(), 10**18
    # A download may claim all its room first, and a copy may keep its source's time throughout.
    partial = bytes(len(whole)) if changed == "mtime" else whole[:20]
    for data, state in ((partial, "failed"), (whole, "ok")):
        path.write_bytes(data)
        time_ns += 10**9 if changed == "mtime" else 0
        os.utime(path, ns=(time_ns, time_ns))
        scan(tmp_path, "movie")
        assert files()[path.name]["state"] == state


def test_the_api_reads_and_writes_in_the_middle_of_a_rescan(server, user, tmp_path, monkeypatch):
    def list_and_ask(storage, folder):
        player.graphql(rate, id=film.pk, rating=len(seen) + 1)
        seen.extend(player.graphql("{ movies { content { rating } } }")["movies"]["content"])
        return list_folder(storage, folder)

    write_video(tmp_path / "Up (2009)/Up (2009).mkv")
    scan(tmp_path, "movie")
    film, player, seen = Item.objects.get(), server.as_user(user), []
    rate = "mutation($id: ID!, $rating: Int) { setRating(mediaType: MOVIE, mediaId: $id, "
    rate += "rating: $rating) }"
    list_folder = LocalStorage.list
    monkeypatch.setattr(LocalStorage, "list", list_and_ask)
    scan(tmp_path, "movie")
    assert seen[-2:] == [{"rating": len(seen) - 1}, {"rating": len(seen)}]


def test_all_subtitle_tracks_cost_one_pass():
    class Counting(io.BytesIO):
        read_bytes = 0

        def read(self, size=-1):
            self.read_bytes += len(data := super().read(size))
            return data

    film = Counting(subtitled([("subrip", [(0, 900, b"Early"), (3000, 3900, b"Late")])] * 6))
    assert [b"Late" in track.srt for track in extract_subtitles(film)] == [True] * 6
    assert film.read_bytes < 2 * len(film.getvalue())


def test_extraction_yields_to_playback_and_can_be_cancelled(tmp_path, user, monkeypatch):
    def decode_and_cancel(run, function, orders, **options):
        orders = list(orders)
        shares.extend(order.link_share for order in orders)
        todo.cancel([directory.pk])
        return decode(run, function, orders, **options)

    write_video(tmp_path / "Up (2009).mkv", subtitles=["eng"])
    directory, shares, decode = scan(tmp_path, "movie"), [], Run.decode
    monkeypatch.setattr(Run, "decode", decode_and_cancel)
    run_jobs("subtitles")
    WatchStatus.objects.create(user=user, item=Item.objects.get(), progress_ms=1)
    todo.request("subtitles", directory.pk)
    run_jobs("subtitles")
    assert shares == [1, 0.2]
    assert Stream.objects.get(type="subtitle").text_path is None


def test_greek_subtitles_are_served_as_utf_8_and_left_alone(server, user, tmp_path):
    words = "Καλημέρα, τι κάνεις σήμερα;"
    saved = f"1\r\n00:00:00,000 --> 00:00:01,000\r\n{words}\r\n".encode("cp1253")
    write_video(tmp_path / "Up (2009).mkv")
    sidecar = write_bytes(tmp_path / "Up (2009).srt", saved)
    scan(tmp_path, "movie")
    stream = Stream.objects.get(type="subtitle")
    try:
        reply = server.as_user(user).get(f"/hls/{stream.file_id}/sub_{stream.pk}.srt")
    finally:
        encoders().stop()
    assert words in reply.body.decode() and "charset=utf-8" in reply.headers["Content-Type"]
    assert sidecar.read_bytes() == saved


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_hides_no_playlist_header(tmp_path, encoding):
    write_video(tmp_path / "a.mkv")
    text = '#EXTM3U url-tvg="guide.xml"\r\n#EXTINF:-1 group-title="A, B",One, HD\r\na.mkv\r\n'
    write_bytes(tmp_path / "list.m3u", text.encode(encoding))
    scan(tmp_path, "folder", quick=False)
    assert list(Line.objects.values_list("title", "file__path")) == [("One, HD", "a.mkv")]
