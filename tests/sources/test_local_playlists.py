"""Playlists on disk, and the files that they may name."""

from datetime import timedelta
from unicodedata import normalize

import pytest
from django.db.models import F

from ister.catalog.models import File, Folder, Library, Line
from ister.jobs.todo import request
from scanning.playlists.config import default_playlist
from scanning.playlists.playback import payload_of, subtitle_payload_of
from tests.sources.browsing import content, line_ids, outline, scan
from tests.support.catalog import files, run, run_jobs
from tests.support.media import write_audio, write_bytes

pytestmark = pytest.mark.django_db

SONG = normalize("NFD", "Beyoncé/Déjà vu.mp3")


@pytest.fixture
def root(tmp_path):
    write_audio(tmp_path / "lib" / SONG)
    run("library", "add", "Home", tmp_path / "lib", "--type", "folder")
    return tmp_path / "lib"


def named_paths():
    return list(Line.objects.order_by("position").values_list("file__path", flat=True))


SPELLINGS = {
    "composed accents": "../Beyoncé/Déjà vu.mp3",
    "windows separators": "..\\Beyoncé\\.\\Déjà vu.mp3",
    "other letter case": "../BEYONCÉ/déjà vu.MP3",
    "absolute": "{root}/Beyoncé/Déjà vu.mp3",
    "file url": "file://{root}/Beyonc%C3%A9/D%C3%A9j%C3%A0%20vu.mp3",
    "percent-encoded": "../Beyonc%C3%A9/D%C3%A9j%C3%A0%20vu.mp3",
}


@pytest.mark.parametrize("entry", SPELLINGS.values(), ids=SPELLINGS)
def test_entry_finds_its_file(root, entry):
    write_bytes(root / "lists/l.m3u", entry.format(root=root).encode())
    scan()
    assert named_paths() == [SONG]


def test_exact_name_wins_over_a_loose_match(root):
    for name in ("a.mp3", "A.mp3", "50%25.mp3", "50%.mp3"):
        write_audio(root / name)
    (root / "l.m3u").write_text("a.mp3\nA.mp3\n50%25.mp3")
    scan()
    assert named_paths() == ["a.mp3", "A.mp3", "50%25.mp3"]


def test_file_outside_every_library_is_refused_until_its_folder_is_added(root, tmp_path):
    write_audio(tmp_path / "other/a.mp3")
    (root / "l.m3u").write_text("../other/a.mp3")
    scan()
    assert named_paths() == []
    assert "add or share its folder" in files()["l.m3u"]["reason"]
    scan(tmp_path / "other")
    run_jobs("playlists")
    assert (named_paths(), files()["l.m3u"]["reason"]) == (["a.mp3"], None)


@pytest.mark.parametrize("name", ["l.m3u", "l.strm"])
def test_entry_that_is_not_in_its_library_folder_is_not_blamed_on_the_folder(root, name):
    (root / name).write_text("Beyoncé/gone.mp3")
    scan()
    assert "no scan has found that file" in files()[name]["reason"]


def test_shared_playlist_reaches_no_unshared_file(root, tmp_path):
    write_audio(tmp_path / "other/a.mp3")
    (root / "l.m3u").write_text("../other/a.mp3")
    scan(root, tmp_path / "other")
    with pytest.raises(FileNotFoundError):
        payload_of(Line.objects.get(), own_url="")
    Library.objects.filter(name="Home").update(dlna=True)
    scan()
    assert not Line.objects.exists()
    Library.objects.update(dlna=True)
    scan()
    played = content(payload_of(Line.objects.get(), own_url=""))
    assert played == (tmp_path / "other/a.mp3").read_bytes()


def test_ids_survive_moves_and_an_absence(root, tmp_path):
    (root / "l.m3u").write_text(SONG)
    scan()
    before = Folder.objects.get(is_playlist=True).pk, line_ids()
    (root / SONG).rename(root / "moved.mp3")
    (root / "l.m3u").rename(root / "new.m3u")
    scan()
    assert named_paths() == ["moved.mp3"]
    (root / "new.m3u").rename(tmp_path / "away")
    scan()
    assert outline() == []
    (tmp_path / "away").rename(root / "new.m3u")
    scan()
    assert outline() == [{"new": ["Déjà vu.mp3"]}]
    assert (Folder.objects.get(is_playlist=True).pk, line_ids()) == before


def test_a_line_names_the_file_that_was_moved_over_its_own(root):
    write_audio(root / "a.mp3")
    write_audio(root / "better.mp3", seconds=2)
    (root / "l.m3u").write_text("a.mp3")
    scan()
    (root / "better.mp3").replace(root / "a.mp3")
    scan()
    assert named_paths() == ["a.mp3"]


def test_a_line_follows_its_file_only_until_another_takes_that_path(root):
    write_audio(root / "a.mp3")
    (root / "l.m3u").write_text("a.mp3")
    scan()
    (root / "a.mp3").rename(root / "old.mp3")
    scan()
    assert named_paths() == ["old.mp3"]
    write_audio(root / "a.mp3", seconds=2)
    scan()
    assert named_paths() == ["a.mp3"]


@pytest.mark.parametrize("days", [0, 31])
def test_a_list_says_that_a_file_is_gone_until_it_returns(root, tmp_path, days):
    write_audio(root / "a.mp3")
    (root / "l.m3u").write_text("a.mp3")
    scan()
    (root / "a.mp3").rename(tmp_path / "away")
    scan()
    File.objects.update(missing_since=F("missing_since") - timedelta(days=days))
    scan()
    assert "1 entry could not be used" in files()["l.m3u"]["reason"]
    (tmp_path / "away").rename(root / "a.mp3")
    scan()
    assert (named_paths(), files()["l.m3u"]["reason"]) == (["a.mp3"], None)


def test_an_entry_finds_a_file_that_is_renamed_to_fit_it(root, tmp_path):
    write_audio(tmp_path / "other/b.mp3")
    (root / "l.m3u").write_text("../other/a.mp3")
    scan(root, tmp_path / "other")
    (tmp_path / "other/b.mp3").rename(tmp_path / "other/a.mp3")
    scan(tmp_path / "other")
    assert run_jobs("playlists") == []
    assert (named_paths(), files()["l.m3u"]["reason"]) == (["a.mp3"], None)


def test_lists_that_name_each_other_end(root):
    (root / "a.m3u").write_text(f"#PLAYLIST:First\nb.pls\n{SONG}")
    (root / "b.pls").write_text("[playlist]\nFile1=A.m3u")
    scan()
    assert outline() == [{"b": [{"First": ["Déjà vu.mp3"]}]}, {"First": [{"b": []}, "Déjà vu.mp3"]}]


def test_spoilt_list_keeps_its_lines_and_says_why(root):
    (root / "l.m3u").write_text(SONG)
    scan()
    (root / "l.m3u").write_text("<html>")
    scan()
    assert (named_paths(), files()["l.m3u"]["state"]) == ([SONG], "failed")


def test_unchanged_lists_cost_no_queries_of_their_own(root, django_assert_max_num_queries):
    for number in range(40):
        (root / f"{number}.m3u").write_text(f"{SONG}\nlost.mp3" if number % 2 else SONG)
    scan()
    request("playlists", Folder.objects.first().directory_id)
    with django_assert_max_num_queries(39):
        run_jobs("playlists")


def test_local_manifest_serves_its_segments_and_nothing_outside(root, tmp_path):
    (root / "1.ts").write_bytes(b"segment")
    (tmp_path / "secret.ts").write_bytes(b"secret")
    (root / "tv.m3u8").write_text("#EXT-X-VERSION:3\n1.ts\n../secret.ts")
    scan()
    line = Line.objects.get(title="tv", is_hls=True)
    inside, outside = content(payload_of(line, own_url="u")).decode().split()[1:]
    assert content(payload_of(line, own_url="u", part=inside.removeprefix("u?part="))) == b"segment"
    with pytest.raises(FileNotFoundError):
        payload_of(line, own_url="u", part=outside.removeprefix("u?part="))
    (root / "tv.m3u8").unlink()
    scan()
    assert outline() == []


def test_named_subtitle(root):
    (root / "x.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    (root / "l.m3u").write_text(f"#EXTVLCOPT:sub-file=X.srt\n{SONG}")
    scan()
    assert b"Hello" in content(subtitle_payload_of(Line.objects.get()))


def test_a_named_subtitle_may_come_after_its_list(root):
    (root / "l.m3u").write_text(f"#EXTVLCOPT:sub-file=x.srt\n{SONG}")
    scan()
    (root / "x.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    scan()
    assert b"Hello" in content(subtitle_payload_of(Line.objects.get()))


def test_a_named_subtitle_is_read_in_the_language_of_its_name(root):
    (root / "x.el.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nΤΕΛΟΣ\n", "cp1253")
    (root / "l.m3u").write_text(f"#EXTVLCOPT:sub-file=x.el.srt\n{SONG}")
    scan()
    assert "ΤΕΛΟΣ".encode() in content(subtitle_payload_of(Line.objects.get()))


def test_default_playlist_is_on_when_it_exists(data_dir, monkeypatch):
    assert default_playlist() is None
    (data_dir / "default.m3u").write_text("#EXTM3U")
    assert default_playlist() == data_dir / "default.m3u"
    monkeypatch.setenv("ISTER_DEFAULT_PLAYLIST", "off")
    assert default_playlist() is None


def test_a_line_plays_from_another_library_for_those_who_see_that(server, user, root, tmp_path):
    manifest = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{root}/{SONG}\n"
    write_bytes(tmp_path / "lists/l.m3u", f"{root}/{SONG}\nstream.m3u8\n".encode())
    write_bytes(tmp_path / "lists/stream.m3u8", manifest.encode())
    scan()
    scan(tmp_path / "lists")
    client, lines = server.as_user(user), Line.objects.filter(folder__name="l").order_by("position")
    song, stream = (f"/playlistLine/{line.pk}/download" for line in lines)
    part = client.get(stream).body.decode().split()[-1].removeprefix(client.url)
    assert [client.get(url).body for url in (song, part)] == [(root / SONG).read_bytes()] * 2
    Library.objects.filter(name="Home").update(visible_to_all=False, dlna=True)
    assert [client.get(url).status for url in (song, part)] == [404, 404]
