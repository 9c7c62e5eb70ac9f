"""Playing the entries of playlists."""

from lxml import etree

from ister.catalog.libraries import share_over_dlna
from tests.dlna.conftest import share
from tests.dlna.soap import titles, value
from tests.support.catalog import scan
from tests.support.installation import wait_until
from tests.support.media import write_audio, write_bytes, write_video
from tests.support.stand_ins import Answer, WebStandIn


def test_remote_lines_are_relayed_without_showing_their_password(dlna, tmp_path):
    song = write_audio(tmp_path / "song.mp3").read_bytes()
    manifest = b"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nparts/1.ts?sig=a%2Fb\n"
    with WebStandIn({"/song.mp3": song, "/live.m3u8": manifest}) as web:
        private = web.url(login="ann:secret")
        lines = f"#EXTINF:1,Song\n{private}/song.mp3\n#EXTINF:-1,Live\n{web.url()}/live.m3u8\n"
        share(write_bytes(tmp_path / "list.m3u", lines.encode()), "folder")
        scan(tmp_path / "list.m3u", "folder", quick=False)
        tv = dlna.connect()
        remote, live = entries = tv.open("Shelf")
        assert titles(entries) == ["Song", "Live"]
        assert b"secret" not in etree.tostring(remote.getparent())
        part = tv.fetch(value(remote, "res"), {"Range": "bytes=10-19"})
        assert (part.status, part.body) == (206, song[10:20])
        assert value(live, "date").startswith("20")
        played = tv.fetch(value(live, "res"))
        assert played.headers["Content-Type"] == "video/mpegurl"
        assert f"{web.url()}/parts/1.ts?sig=a%2Fb\n" in played.body.decode()
        web.routes["/song.mp3"] = Answer(status=500)
        assert tv.fetch(value(remote, "res")).status == 502


def test_a_line_names_another_librarys_file_only_while_that_is_shared(dlna, tmp_path):
    song = write_audio(tmp_path / "music/Song.mp3")
    music = share(song.parent, "folder", "Music")
    share(write_bytes(tmp_path / "lists/list.m3u", b"../music/Song.mp3\n").parent, "folder")
    scan(tmp_path / "lists", "folder", quick=False)
    tv = dlna.connect()
    url = value(tv.open("Shelf", "list")[0], "res")
    assert tv.fetch(url).body == song.read_bytes()
    share_over_dlna(music, False)
    assert tv.fetch(url).status == 404
    wait_until(lambda: tv.open("Shelf") == [])


def test_a_local_hls_stream_is_one_item(dlna, tmp_path):
    segment = write_video(tmp_path / "1.ts").read_bytes()
    write_bytes(tmp_path / "Show.m3u8", b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n1.ts\n")
    share(tmp_path, "folder")
    scan(tmp_path, "folder", quick=False)
    tv = dlna.connect()
    [stream] = tv.search('dc:title contains "Show"')
    manifest = tv.fetch(value(stream, "res")).body.decode()
    assert tv.fetch(manifest.split()[-1]).body == segment


def test_the_lines_of_an_ignored_playlist_are_not_served(dlna, tmp_path):
    write_video(tmp_path / "Film.mkv")
    write_bytes(tmp_path / "x.srt", b"1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    write_bytes(tmp_path / "list.m3u", b"#EXTVLCOPT:sub-file=x.srt\nFilm.mkv\n")
    share(tmp_path, "folder")
    scan(tmp_path, "folder", quick=False)
    tv = dlna.connect()
    [line] = tv.open("Shelf", "list")
    urls = [resource.text for resource in line.iter("{*}res")]
    assert b"Hello" in [tv.fetch(url).body.split()[-1] for url in urls]
    write_bytes(tmp_path / ".ignore", b"list.m3u\n")
    scan(tmp_path, "folder", quick=False)
    assert {tv.fetch(url).status for url in urls} == {404}
