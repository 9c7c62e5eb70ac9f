"""FTP and FTPS folders, on a real server."""

import random

import pytest

from ister.catalog.models import File, Line
from ister.catalog.sources import source_of
from ister.errors import IsterError
from ister.storage.base import StorageKind, StorageSpec
from ister.storage.ftp import FtpStorage
from scanning.playlists.playback import payload_of
from tests.sources.browsing import content
from tests.support.catalog import files, run
from tests.support.media import write_audio, write_bytes, write_video
from tests.support.stand_ins import ftp_stand_in, write_certificate

pytestmark = pytest.mark.django_db

ODD = "Björk; 100%/Post #1?/01 - a  b.mp3"


@pytest.mark.parametrize("kind", ["mlsd", "list", "nlst"])
def test_folder_is_scanned_read_and_played(tmp_path, kind, capsys):
    song = write_audio(tmp_path / "site/my music" / ODD, title="Army of Me").read_bytes()
    (tmp_path / "site/my music/l.m3u").write_text(ODD)
    listing = {"mlsd": kind == "mlsd", "names_only": kind == "nlst"}
    with ftp_stand_in(tmp_path / "site", login="anna:s3cret/#?", **listing) as url:
        shown = run("scan", f"{url}/my music/", "--type", "music", "--quick")
        assert (files()[ODD]["title"], files()[ODD]["size"]) == ("Army of Me", len(song))
        assert content(source_of(File.objects.get(path=ODD)).payload(), 9, 99) == song[9:99]
        assert content(payload_of(Line.objects.get(), own_url="")) == song
    shown += run("scan", "--json") + run("library", "list") + run("files", "--json")
    assert files()[ODD]["state"] == "ok"  # The server is down, which deletes nothing.
    capsys.readouterr()
    run("files")
    warned = capsys.readouterr().err
    assert "connect" in shown and "connect" in warned and "s3cret" not in shown + warned


def test_ftps_site_through_the_command(tmp_path, ister):
    write_audio(tmp_path / "site" / ODD, title="Army of Me")
    certificate = write_certificate(tmp_path / "key.pem")
    ister.env["SSL_CERT_FILE"] = str(certificate)
    with ftp_stand_in(tmp_path / "site", certificate=certificate) as url:
        ister.run("scan", url, "--type", "music", "--quick")
    assert [row["title"] for row in ister.files()] == ["Army of Me"]


def test_single_file_links_and_depth(tmp_path):
    write_bytes(tmp_path / "a.mp4", b"film")
    write_bytes(tmp_path / ("d/" * 8) / "deep.mp4", b"film")
    write_bytes(tmp_path / ("d/" * 9) / "too deep.mp4", b"film")
    (tmp_path / "link.mp4").symlink_to("a.mp4")
    with ftp_stand_in(tmp_path, mlsd=False) as url:
        run("scan", url, "--type", "folder", "--quick")
        single = FtpStorage(StorageSpec(StorageKind.FTP, f"{url}/a.mp4", single_file=True))
        assert [(entry.name, entry.size) for entry in single.list("")] == [("a.mp4", 4)]
    rows = files()
    assert rows["link.mp4"]["size"] == rows["d/" * 8 + "deep.mp4"]["size"] == 4
    assert "more than 8 deep" in rows["d/" * 8 + "d"]["reason"]


def test_remote_file_reads_like_a_local_one(tmp_path):
    chance = random.Random(1)
    data = chance.randbytes(6_000_000)
    (tmp_path / "a.bin").write_bytes(data)
    with ftp_stand_in(tmp_path) as url:
        storage = FtpStorage(StorageSpec(StorageKind.FTP, url))
        with storage.open("a.bin") as file:
            assert file.seek(-3, 2) == len(data) - 3 and file.read() == data[-3:]
            for _ in range(12):
                start, length = chance.randrange(len(data)), chance.randrange(400_000)
                file.seek(start)
                assert file.read(length) == data[start : start + length]


def test_a_single_file_gets_its_sidecars_and_a_dead_server_fails_the_scan(tmp_path):
    for stem in ("a clip", "other"):
        write_video(tmp_path / f"v/{stem}.mp4")
        write_bytes(tmp_path / f"v/{stem}.en.srt", b"1\n00:00:00,000 --> 00:00:01,000\nHi\n")
    with ftp_stand_in(tmp_path) as url:
        run("scan", f"{url}/v/a clip.mp4", "--type", "movie", "--quick")
    with pytest.raises(IsterError, match="No source could be read"):
        run("scan", "--quick")
    assert sorted(files()) == ["a clip.en.srt", "a clip.mp4"]
    assert files()["a clip.mp4"]["streams"][-1]["external"]
