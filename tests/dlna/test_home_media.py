"""Phone photos, and files that are shared on their own."""

import io

from PIL import Image
from pillow_heif import register_heif_opener

from tests.dlna.conftest import share
from tests.dlna.soap import titles, value
from tests.support.catalog import files
from tests.support.media import write_audio, write_bytes, write_picture, write_video


def test_a_heic_photo_reaches_a_tv_upright_as_jpeg(dlna, tmp_path):
    photo, output = Image.new("RGB", (320, 240), "red"), io.BytesIO()
    exif = photo.getexif()
    exif[0x0112] = 6
    register_heif_opener()
    photo.save(output, "HEIF", exif=exif.tobytes())
    share(write_bytes(tmp_path / "photos/IMG_1.HEIC", output.getvalue()).parent, "folder")
    assert files()["IMG_1.HEIC"]["state"] == "ok"
    tv = dlna.connect()
    [entry] = tv.open("Shelf")
    assert ":image/jpeg:" in entry.find("{*}res").get("protocolInfo")
    for name, size in (("res", (240, 320)), ("albumArtURI", (120, 160))):
        shown = Image.open(io.BytesIO(tv.fetch(value(entry, name)).body))
        assert (shown.format, shown.size) == ("JPEG", size)


def test_files_on_their_own_bring_what_they_need(dlna, tmp_path):
    song = write_audio(tmp_path / "m/Album/one.mp3")
    share(write_bytes(tmp_path / "m/mix.m3u", b"Album/one.mp3"), "folder", "Mix")
    write_picture(tmp_path / "v/clip.jpg")
    write_bytes(tmp_path / "v/clip.srt", b"1\n00:00:00,000 --> 00:00:01,000\nHi\n")
    share(write_video(tmp_path / "v/clip.mp4"), "folder", "Clip")
    tv = dlna.connect()
    [line] = tv.open("Mix")
    assert tv.fetch(value(line, "res")).body == song.read_bytes()
    [clip] = entries = tv.open("Clip")
    assert titles(entries) == ["clip.mp4"]
    assert tv.fetch(value(clip, "albumArtURI")).status == 200
    assert b"Hi" in tv.fetch(next(e.text for e in clip if (e.text or "").endswith(".srt"))).body
