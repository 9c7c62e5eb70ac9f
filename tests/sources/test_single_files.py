"""A file or a playlist that is added on its own, and .strm files."""

import pytest

from ister.catalog.models import File, Line, Stream
from scanning.playlists.playback import payload_of
from tests.sources.browsing import content, outline, scan
from tests.support.catalog import files, run
from tests.support.media import write_audio, write_bytes, write_picture, write_video

pytestmark = pytest.mark.django_db


def present():
    return sorted(File.objects.filter(state="ok").values_list("path", flat=True))


def test_a_playlist_plays_the_files_in_and_below_its_folder_and_no_others(tmp_path):
    folder = tmp_path / "lists"
    for name in ("one.mp3", "Sub/Two.mp3", "unnamed.mp3", "../outside.mp3", "Sub/three.mp3"):
        write_audio(folder / name)
    write_bytes(folder / "secret.txt", b"x")
    (folder / "mix.m3u").write_text("one.mp3\nsub\\two.mp3\n../outside.mp3\nsecret.txt")
    scan(folder / "mix.m3u")
    assert outline() == [{"mix": ["one.mp3", "Two.mp3"]}]
    assert present() == ["Sub/Two.mp3", "mix.m3u", "one.mp3"]
    played = content(payload_of(Line.objects.get(title="Two.mp3"), own_url=""))
    assert played == (folder / "Sub/Two.mp3").read_bytes()
    (folder / "mix.m3u").write_text("Sub/three.mp3")
    scan()
    assert (outline(), present()) == ([{"mix": ["three.mp3"]}], ["Sub/three.mp3", "mix.m3u"])


def test_a_playlist_takes_no_file_of_a_closed_library_below_it(tmp_path):
    write_audio(tmp_path / "m/closed/a.mp3")
    scan(tmp_path / "m/closed")
    (tmp_path / "m/mix.m3u").write_text("closed/a.mp3")
    run("library", "add", "Mix", tmp_path / "m/mix.m3u", "--type", "folder", "--dlna")
    scan()
    assert (present(), Line.objects.count()) == (["a.mp3", "mix.m3u"], 0)


def test_a_single_file_gets_its_subtitle_and_picture(tmp_path):
    for stem in ("clip", "other"):
        write_video(tmp_path / f"v/{stem}.mp4")
        write_picture(tmp_path / f"v/{stem}.jpg")
        write_bytes(tmp_path / f"v/{stem}.en.srt", b"1\n00:00:00,000 --> 00:00:01,000\nHi\n")
    scan(tmp_path / "v/clip.mp4", "--type", "movie")
    assert present() == ["clip.en.srt", "clip.jpg", "clip.mp4"]
    assert Stream.objects.get(type="subtitle").file.links.get().item.images.count() == 1


def test_a_playlist_that_lacks_an_entry_is_named_by_its_path(tmp_path, capsys):
    write_audio(tmp_path / "F/one.mp3")
    write_bytes(tmp_path / "F/pl/a.m3u", b"../one.mp3\ngone.mp3")
    scan(tmp_path / "F")
    printed = capsys.readouterr().err
    assert f"{tmp_path}/F/pl/a.m3u: 1 entry could not be used" in printed
    assert "Unavailable" not in printed


def test_no_address_is_dropped_for_its_extension(tmp_path):
    names = ("stream.php?ch=1", "live.cgi", "play.html")
    (tmp_path / "tv.m3u").write_text("\n".join(f"http://127.0.0.1:9/{name}" for name in names))
    scan(tmp_path / "tv.m3u")
    assert Line.objects.count() == len(names)


def test_strm_files_are_entries_of_their_folder(tmp_path):
    root = tmp_path / "home"
    write_bytes(root / "B.strm", "#KODIPROP:x=y\r\nhttp://127.0.0.1:9/b?t=1\r\n".encode("utf-16"))
    write_bytes(root / "A.strm", b"http://127.0.0.1:9/a.m3u8")
    write_bytes(root / "C.strm", b"plugin://video/1")
    write_bytes(root / "D.strm", b"../private.mp3")
    write_bytes(root / "E.strm", b"\n")
    write_audio(tmp_path / "private.mp3")
    scan(root, "--type", "folder")
    lines = Line.objects.order_by("position").values_list("title", "medium", "is_hls")
    assert list(lines) == [("A", "video", True), ("B", "video", False)]
    failed = {path: row["reason"] for path, row in files().items() if row["state"] == "failed"}
    assert sorted(failed) == ["C.strm", "D.strm", "E.strm"]
    assert "not an http" in failed["C.strm"]
    kept = Line.objects.get(title="B").pk
    (root / "A.strm").unlink()
    (root / "B.strm").rename(root / "Beach.strm")
    scan()
    assert list(Line.objects.values_list("pk", "title")) == [(kept, "Beach")]
