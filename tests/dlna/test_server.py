"""The running server, over HTTP on the loopback of a namespace."""

import io
import threading

from PIL import Image

from dlna.models import Device
from dlna.upnp.services import CONTENT_DIRECTORY
from ister.catalog.libraries import share_over_dlna
from tests.dlna.conftest import empty_library, is_listening, share
from tests.dlna.soap import envelope, outputs, titles, value
from tests.support.catalog import mark_changed, scan
from tests.support.installation import wait_until
from tests.support.media import picture_bytes, write_audio, write_bytes, write_picture, write_video

SAMSUNG = "DLNADOC/1.50 SEC_HHP_[TV]UE40D7000/1.0"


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
    mark_changed(library.pk)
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
