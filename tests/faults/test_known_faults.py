"""What users report of other servers, where no feature's own tests show it."""

import os
from datetime import timedelta

import pytest
from django.utils import timezone

from ister.catalog.models import Item, Playlist, PlaylistEntry, Rating, WatchStatus
from ister.jobs.todo import pending_jobs
from ister.storage import mounts
from scanning.doctor import check_directories
from scanning.models.walks import FullWalk
from scanning.watch import Watcher
from tests.support.catalog import files, scan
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
