"""The running server, over HTTP on the loopback of a namespace."""

import io
import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lxml import etree
from PIL import Image

from dlna.models import Device
from dlna.upnp import gena
from dlna.upnp.services import CONTENT_DIRECTORY
from ister.catalog.libraries import share_over_dlna
from ister.catalog.models import Library
from tests.dlna.conftest import is_listening, share
from tests.dlna.soap import envelope, outputs, titles, value
from tests.support.catalog import scan
from tests.support.installation import wait_until
from tests.support.media import picture_bytes, write_audio, write_bytes, write_picture, write_video
from tests.support.stand_ins import Answer, WebStandIn

SAMSUNG = "DLNADOC/1.50 SEC_HHP_[TV]UE40D7000/1.0"
EVENTS = CONTENT_DIRECTORY.events_path


def empty_library(name="Empty"):
    return Library.objects.create(name=name, type="folder", dlna=True)


def test_streaming(dlna, tmp_path):
    film = write_video(tmp_path / "Film.mkv").read_bytes()
    cue = "1\r\n00:00:00,000 --> 00:00:01,000\r\nDéjà vu, chère amie\r\n"
    write_bytes(tmp_path / "FILM.srt", cue.encode("utf-16"))
    write_picture(tmp_path / "folder.jpg", size=(400, 600))
    write_audio(tmp_path / "Song.mp3", cover=picture_bytes((640, 320)))
    library = share(tmp_path, "folder")
    empty_library()
    tv = dlna.connect(SAMSUNG)
    entries = tv.open("Shelf")
    video, song = (entries[titles(entries).index(name)] for name in ("Film.mkv", "Song.mp3"))
    url = value(video, "res")

    whole = tv.fetch(url, {"transferMode.dlna.org": "Interactive"})
    assert (whole.body, whole.headers["Content-Type"]) == (film, "video/x-mkv")
    assert ("transferMode.dlna.org", "Streaming") in whole.headers.items()
    features = video.find("{*}res").get("protocolInfo").split(":")[3]
    assert whole.headers["contentFeatures.dlna.org"] == features and "OP=01" in features
    part = tv.fetch(url, {"Range": "bytes=5-9", "TimeSeekRange.dlna.org": "npt=1-"})
    assert (part.status, part.body) == (206, film[5:10])
    for name, text, status in (
        ("Range", f"bytes={len(film)}-", 416),
        ("TimeSeekRange.dlna.org", "npt=1-", 406),
        ("PlaySpeed.dlna.org", "speed=2", 406),
        ("getcontentFeatures.dlna.org", "0", 400),
    ):
        assert tv.fetch(url, {name: text}).status == status

    head = tv.fetch(url, {"getCaptionInfo.sec": "1"}, "HEAD")
    assert head.headers["Content-Length"] == str(len(film))
    assert head.headers["CaptionInfo.sec"] == value(video, "CaptionInfoEx")
    subtitles = tv.fetch(head.headers["CaptionInfo.sec"])
    assert subtitles.headers["Content-Type"] == "smi/caption"
    assert "Déjà vu, chère amie" in subtitles.body.decode()

    art_urls = [value(video, "albumArtURI"), value(song, "res") + "?albumArt=true"]
    pictures = [Image.open(io.BytesIO(tv.fetch(each).body)) for each in art_urls]
    assert [(each.format, each.size) for each in pictures] == [
        ("JPEG", (107, 160)),
        ("JPEG", (160, 80)),
    ]
    assert tv.fetch(art_urls[0], {"transferMode.dlna.org": "Streaming"}).status == 406

    tv.call("X_SetBookmark", ObjectID=video.get("id"), PosSecond=42)
    assert wait_until(lambda: Device.objects.first()).brand == "Samsung TV"
    dlna.stop()
    tv = dlna.connect(SAMSUNG)
    assert value(tv.browse(video.get("id"), "BrowseMetadata")[0], "dcmInfo").endswith("BM=42")

    share_over_dlna(library, False)
    for each in url, head.headers["CaptionInfo.sec"], *art_urls:
        assert tv.fetch(each).status == 404
    wait_until(lambda: titles(tv.browse("0")) == ["Empty"])


def test_a_file_swapped_for_a_link_out_of_the_library_is_refused(dlna, tmp_path):
    song = write_audio(tmp_path / "music/Song.mp3")
    share(song.parent, "folder")
    tv = dlna.connect()
    url = value(tv.open("Shelf")[0], "res")
    song.unlink()
    assert tv.fetch(url).status == 404
    song.symlink_to(write_bytes(tmp_path / "private.txt", b"not shared"))
    assert tv.fetch(url).status == 403


def test_the_port_is_open_only_while_something_is_shared(dlna, data_dir):
    dlna.start()
    assert not is_listening()
    library = empty_library()
    tv = dlna.connect()
    (data_dir / "ister.toml").write_text('dlna_name = "Tom & Jo"')
    wait_until(lambda: b">Tom &amp; Jo<" in tv.fetch("/description.xml").body)
    (data_dir / "ister.toml").write_text('dlna_allow = ["everyone"]')
    wait_until(lambda: not is_listening())
    (data_dir / "ister.toml").unlink()
    wait_until(is_listening)
    share_over_dlna(library, False)
    wait_until(lambda: not is_listening())


def test_identity_and_update_id_outlive_a_restart(dlna):
    library = empty_library()

    def state():
        tv = dlna.connect()
        udn = outputs(tv.fetch("/description.xml").body)["UDN"]
        update_id = int(tv.call("GetSystemUpdateID")["Id"])
        dlna.stop()
        return udn, update_id

    udn, update_id = state()
    assert state() == (udn, update_id)
    Library.mark_changed(library.pk)
    assert state() == (udn, update_id + 1)


def test_an_item_resolves_throughout_a_rescan(dlna, tmp_path):
    song = write_audio(tmp_path / "a/Song.mp3")
    share(tmp_path, "folder")
    tv = dlna.connect()
    [entry] = tv.open("Shelf", "a")
    done, replies = threading.Event(), []

    def keep_asking():
        while not done.wait(0.005):
            replies.append(tv.call("Browse", ObjectID=entry.get("id"), BrowseFlag="BrowseMetadata"))

    asker = threading.Thread(target=keep_asking)
    asker.start()
    try:
        song.parent.rename(tmp_path / "b")
        scan(tmp_path, "folder")
        wait_until(lambda: titles(tv.open("Shelf")) == ["b"])
    finally:
        done.set()
        asker.join()
    assert {reply.get("NumberReturned") for reply in replies} == {"1"}
    assert tv.fetch(value(entry, "res")).status == 200


def test_descriptions_and_guards(dlna):
    empty_library()
    tv = dlna.connect()

    def description(user_agent):
        return outputs(tv.fetch("/description.xml", {"User-Agent": user_agent}).body)

    assert "ProductCap" in description(SAMSUNG)
    assert "ProductCap" not in description("SEC_HHP_BD-D5100/1.0")
    assert description("Xbox/2.0")["friendlyName"].endswith(": 1")
    assert Image.open(io.BytesIO(tv.fetch(description("x")["url"]).body)).size == (120, 120)

    assert tv.fetch("/description.xml", {"Host": "tv.example:8200"}).status == 400
    assert tv.fetch(CONTENT_DIRECTORY.control_path).status == 405
    for path in "/media/f1.mp3", "/media/../ister.toml", f"/art/p{10**30}.jpg", "/subtitles/x1.srt":
        assert tv.fetch(path).status == 404
    too_long = {"Content-Length": str(2**20 + 1)}
    assert tv.client.post(CONTENT_DIRECTORY.control_path, b"", too_long).status == 413
    body = envelope("GetSortCapabilities")
    chunked = tv.post(CONTENT_DIRECTORY, "GetSortCapabilities", iter([body[:20], body[20:]]))
    assert "dc:title" in outputs(chunked)["SortCaps"]


@contextmanager
def subscriber():
    received = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_NOTIFY(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.put(
                (self.headers["SID"], self.headers["SEQ"], outputs(body)["SystemUpdateID"])
            )
            self.send_response(500 if self.path == "/failing" else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    class Listener(ThreadingHTTPServer):
        request_queue_size = 128

    with Listener(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}", received
        finally:
            listener.shutdown()


def test_events(dlna):
    library = empty_library()
    tv = dlna.connect()

    def ask(method="SUBSCRIBE", **headers):
        return tv.fetch(EVENTS, headers, method)

    def update_id():
        return tv.call("GetSystemUpdateID")["Id"]

    with subscriber() as (url, received):
        new = {"NT": "upnp:event", "CALLBACK": f"<{url}/>"}
        reply = ask(**new, TIMEOUT="Second-infinite")
        sid = reply.headers["SID"]
        assert reply.headers["TIMEOUT"] == "Second-1800"
        assert received.get(timeout=20) == (sid, "0", update_id())
        before = update_id()
        Library.mark_changed(library.pk)
        assert received.get(timeout=20) == (sid, "1", str(int(before) + 1))

        assert ask(SID=sid, TIMEOUT="Second-60").headers["TIMEOUT"] == "Second-60"
        assert ask(SID=sid, **new).status == 400
        assert ask(**new | {"NT": "other"}).status == 412
        assert ask(**new | {"CALLBACK": f"<{url.replace('0.0.1', '0.0.2')}/>"}).status == 412
        assert [ask("UNSUBSCRIBE", SID=sid).status for _ in range(2)] == [200, 412]
        failing = ask(**new | {"CALLBACK": f"<{url}/failing>"}).headers["SID"]
        wait_until(lambda: ask(SID=failing).status == 412)
        statuses = [ask(**new).status for _ in range(gena.MAX_SUBSCRIBERS + 1)]
        assert statuses == [200] * 64 + [503]


def test_pages_written_ahead_are_right_and_never_outdated(dlna):
    for name in "acegi":
        empty_library(name)
    tv = dlna.connect()

    def page(start):
        return "".join(titles(tv.browse("0", StartingIndex=start, RequestedCount=2)))

    assert [page(0), page(2), page(4)] == ["ac", "eg", "i"]
    empty_library("b")
    wait_until(lambda: page(0) == "ab")
    assert [page(2), page(4)] == ["ce", "gi"]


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
