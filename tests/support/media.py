"""Makers of tiny real media files. Each makes the parent folders and returns the path.

Encoding happens once per format and length; a further file costs only its tags.
Chapters are (start in seconds, title) pairs, and each ends where the next begins.
"""

import base64
import io
import struct
import zipfile
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import av
import mutagen
import numpy as np
from mutagen import flac, id3, mp4
from PIL import Image

FRAME_RATE = 5
AUDIO_FORMATS = {
    "mp3": ("mp3", "libmp3lame"),
    "flac": ("flac", "flac"),
    "m4a": ("ipod", "aac"),
    "m4b": ("ipod", "aac"),
    "ogg": ("ogg", "vorbis"),
    "oga": ("ogg", "flac"),
    "opus": ("opus", "libopus"),
    "wav": ("wav", "pcm_s16le"),
    "aac": ("adts", "aac"),
    "ac3": ("ac3", "ac3"),
    "mka": ("matroska", "flac"),
}
VIDEO_FORMATS = {
    "mkv": ("matroska", "libx264", "aac"),
    "mp4": ("mp4", "libx264", "aac"),
    "m4v": ("mp4", "libx264", "aac"),
    "mov": ("mov", "libx264", "aac"),
    "webm": ("webm", "libvpx", "libopus"),
    "avi": ("avi", "mpeg4", "libmp3lame"),
    "ts": ("mpegts", "libx264", "aac"),
    "m2ts": ("mpegts", "libx264", "ac3"),
    "mpg": ("mpeg", "mpeg2video", "mp2"),
    "flv": ("flv", "libx264", "aac"),
    "wmv": ("asf", "wmv2", "mp2"),
}
# Each tag's name in ID3, in Vorbis comments and in MP4.
TAG_NAMES = {
    "title": ("TIT2", "TITLE", "©nam"),
    "artist": ("TPE1", "ARTIST", "©ART"),
    "album": ("TALB", "ALBUM", "©alb"),
    "album_artist": ("TPE2", "ALBUMARTIST", "aART"),
    "number": ("TRCK", "TRACKNUMBER", "trkn"),
    "disc": ("TPOS", "DISCNUMBER", "disk"),
    "released": ("TDRC", "DATE", "©day"),
    "genre": ("TCON", "GENRE", "©gen"),
    "compilation": ("TCMP", "COMPILATION", "cpil"),
}


def write_bytes(path, data):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def _extension(path):
    return Path(path).suffix[1:].lower()


@lru_cache(maxsize=64)
def picture_bytes(size=(32, 48), color="teal", format="JPEG"):
    buffer = io.BytesIO()
    Image.new("RGB", size, color).save(buffer, format)
    return buffer.getvalue()


def write_picture(path, *, size=(32, 48), color="teal"):
    format = Image.registered_extensions()[f".{_extension(path)}"]
    return write_bytes(path, picture_bytes(size, color, format))


def _spans_ms(chapters, seconds):
    starts = [round(start * 1000) for start, _ in chapters] + [round(seconds * 1000)]
    return [(starts[n], starts[n + 1], title) for n, (_, title) in enumerate(chapters)]


def _set_chapters(container, chapters, seconds):
    base = Fraction(1, 1000)
    container.set_chapters(
        [
            {"id": n, "start": start, "end": end, "time_base": base, "metadata": {"title": title}}
            for n, (start, end, title) in enumerate(_spans_ms(chapters, seconds), 1)
        ]
    )


def _add_sound(container, codec):
    stream = container.add_stream(codec, rate=48000, layout="stereo")
    stream.codec_context.options = {"strict": "experimental"}
    return stream


def _tone_packets(stream, seconds):
    wave = (np.sin(np.arange(round(seconds * 48000)) * 0.05) * 8000).astype("int16")
    frame = av.AudioFrame.from_ndarray(wave[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts, frame.time_base = 48000, 0, Fraction(1, 48000)
    return [*stream.encode(frame), *stream.encode(None)]


@cache
def _encoded_audio(extension, seconds, chapters):
    format, codec = AUDIO_FORMATS[extension]
    buffer = io.BytesIO()
    options = {"id3v2_version": "0"} if format == "mp3" else {}
    with av.open(buffer, "w", format=format, container_options=options) as container:
        stream = _add_sound(container, codec)
        _set_chapters(container, chapters, seconds)
        container.mux(_tone_packets(stream, seconds))
    return buffer.getvalue()


def _tag_id3(buffer, tags, cover, spans):
    frames = id3.ID3()
    for name, values in tags.items():
        if name in TAG_NAMES:
            frames.add(id3.Frames[TAG_NAMES[name][0]](encoding=3, text=values))
        else:
            frames.add(id3.TXXX(encoding=3, desc=name.upper(), text=values))
    if cover:
        frames.add(id3.APIC(mime="image/jpeg", type=3, data=cover))
    for n, (start, end, title) in enumerate(spans):
        named = [id3.TIT2(encoding=3, text=title)]
        frames.add(id3.CHAP(element_id=f"c{n}", start_time=start, end_time=end, sub_frames=named))
    frames.save(buffer)


def _tag_mp4(buffer, tags, cover):
    file = mp4.MP4(buffer)
    for name, values in tags.items():
        if name not in TAG_NAMES:
            file[f"----:com.apple.iTunes:{name.upper()}"] = [value.encode() for value in values]
        elif name in ("number", "disc"):
            file[TAG_NAMES[name][2]] = [(int(values[0].partition("/")[0]), 0)]
        else:
            file[TAG_NAMES[name][2]] = values == ["1"] if name == "compilation" else values
    if cover:
        file["covr"] = [mp4.MP4Cover(cover)]
    buffer.seek(0)
    file.save(buffer)


def _tag_vorbis(buffer, extension, tags, cover, spans):
    file = flac.FLAC(buffer) if extension == "flac" else mutagen.File(buffer)
    for name, values in tags.items():
        file[TAG_NAMES[name][1] if name in TAG_NAMES else name.upper()] = values
    for n, (start, _, title) in enumerate(spans, 1):
        file[f"CHAPTER{n:03}"] = f"00:{start // 60000:02}:{start % 60000 / 1000:06.3f}"
        file[f"CHAPTER{n:03}NAME"] = title
    if cover:
        picture = flac.Picture()
        picture.type, picture.mime, picture.data = 3, "image/jpeg", cover
        if extension == "flac":
            file.add_picture(picture)
        else:
            file["METADATA_BLOCK_PICTURE"] = base64.b64encode(picture.write()).decode()
    buffer.seek(0)
    file.save(buffer)


def write_audio(path, *, seconds=1, cover=None, chapters=(), **tags):
    """Write a tone. `cover` is a picture's bytes, or True for any.

    Tags are those of TAG_NAMES or any other (artists, cuesheet); a list repeats the tag.
    """
    extension = _extension(path)
    cover = picture_bytes() if cover is True else cover
    tags = {
        name: [
            str(int(one) if isinstance(one, bool) else one)
            for one in (value if isinstance(value, list | tuple) else [value])
        ]
        for name, value in tags.items()
        if value is not None
    }
    muxed_chapters = tuple(chapters) if extension in ("m4a", "m4b", "mka") else ()
    buffer = io.BytesIO(_encoded_audio(extension, seconds, muxed_chapters))
    spans = _spans_ms(chapters, seconds)
    if extension in ("m4a", "m4b"):
        _tag_mp4(buffer, tags, cover)
    elif extension in ("flac", "ogg", "oga", "opus"):
        _tag_vorbis(buffer, extension, tags, cover, spans)
    elif extension in ("mp3", "aac") and (tags or cover or spans):
        _tag_id3(buffer, tags, cover, spans)
    elif tags or cover:
        raise ValueError(f"cannot tag .{extension}")
    return write_bytes(path, buffer.getvalue())


def _subtitle_packets(container, language, cues):
    source = av.open(io.BytesIO(b"1\n00:00:00,000 --> 00:00:01,000\nx\n"), format="srt")
    with source:
        stream = container.add_stream_from_template(source.streams[0])
    if language:
        stream.metadata["language"] = language
    packets = []
    for start, end, text in cues:
        packet = av.Packet(text.encode())
        packet.stream, packet.time_base = stream, Fraction(1, 1000)
        packet.pts = packet.dts = round(start * 1000)
        packet.duration = round((end - start) * 1000)
        packets.append(packet)
    return packets


@lru_cache(maxsize=64)
def _encoded_video(extension, seconds, size, chapters, audio_languages, subtitles, title):
    format, video_codec, audio_codec = VIDEO_FORMATS[extension]
    rate = 25 if format == "mpeg" else FRAME_RATE
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=format) as container:
        if title:
            container.metadata["title"] = title
        video = container.add_stream(video_codec, rate=rate)
        video.width, video.height = size
        video.gop_size = rate
        sounds = [_add_sound(container, audio_codec) for _ in audio_languages]
        for sound, language in zip(sounds, audio_languages, strict=True):
            if language:
                sound.metadata["language"] = language
        packets = [p for track in subtitles for p in _subtitle_packets(container, *track)]
        _set_chapters(container, chapters, seconds)
        container.start_encoding()
        for number in range(round(seconds * rate)):
            pixels = np.full((size[1], size[0], 3), 80 + number % 100, "uint8")
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts = number
            packets += video.encode(frame)
        packets += video.encode(None)
        for sound in sounds:
            packets += _tone_packets(sound, seconds)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return buffer.getvalue()


def write_video(
    path, *, seconds=1, size=(64, 48), chapters=(), audio_languages=(), subtitles=(), title=None
):
    """Write a grey video with one sound track for each of `audio_languages` (None: untagged).

    `subtitles` (MKV only) lists languages, or maps each to its (start, end, text) cues in seconds.
    """
    if not isinstance(subtitles, dict):
        subtitles = {language: [(0, min(seconds, 1), "Hello")] for language in subtitles}
    tracks = tuple((language, tuple(cues)) for language, cues in subtitles.items())
    data = _encoded_video(
        _extension(path), seconds, size, tuple(chapters), tuple(audio_languages), tracks, title
    )
    return write_bytes(path, data)


def write_zip(path, entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return write_bytes(path, buffer.getvalue())


def write_epub(
    path,
    *,
    title="A Book",
    author=None,
    language="en",
    description=None,
    isbn=None,
    released=None,
    series=None,
    series_index=None,
    cover=True,
    overlays=False,
    metadata="",
    manifest="",
    entries=None,
):
    """`metadata` and `manifest` add XML to the package; `entries` add files to the zip."""
    fields = {
        "title": title,
        "creator": author,
        "language": language,
        "description": description,
        "identifier": f"urn:isbn:{isbn}" if isbn else "urn:uuid:1",
        "date": released,
    }
    metadata += "".join(f"<dc:{k}>{escape(str(v))}</dc:{k}>" for k, v in fields.items() if v)
    for name, value in (("series", series), ("series_index", series_index)):
        if value is not None:
            metadata += f'<meta name="calibre:{name}" content={quoteattr(str(value))}/>'
    files = {
        "OEBPS/one.xhtml": '<html xmlns="http://www.w3.org/1999/xhtml"><body>One</body></html>'
    }
    manifest += '<item id="one" href="one.xhtml" media-type="application/xhtml+xml"/>'
    if cover:
        files["OEBPS/cover.jpg"] = picture_bytes() if cover is True else cover
        manifest += (
            '<item id="art" href="cover.jpg" media-type="image/jpeg" properties="cover-image"/>'
        )
    if overlays:
        files["OEBPS/one.smil"] = '<smil xmlns="http://www.w3.org/ns/SMIL"/>'
        manifest += '<item id="smil" href="one.smil" media-type="application/smil+xml"/>'
    skeleton = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": (
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
            '<rootfile full-path="OEBPS/content.opf" media-type="application/oebps-package+xml"/>'
            "</rootfiles></container>"
        ),
        "OEBPS/content.opf": (
            '<package xmlns="http://www.idpf.org/2007/opf" version="3.0">'
            f'<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">{metadata}</metadata>'
            f'<manifest>{manifest}</manifest><spine><itemref idref="one"/></spine></package>'
        ),
    }
    return write_zip(path, skeleton | files | (entries or {}))


def write_cbz(path, *, pages=3, comic_info=None):
    """`pages` is a count, names, or names with bytes; `comic_info` is XML or its fields."""
    if isinstance(pages, int):
        pages = [f"{number:03}.jpg" for number in range(1, pages + 1)]
    entries = dict(pages) if isinstance(pages, dict) else dict.fromkeys(pages, picture_bytes())
    if isinstance(comic_info, dict):
        fields = "".join(f"<{k}>{escape(str(v))}</{k}>" for k, v in comic_info.items())
        comic_info = f"<ComicInfo>{fields}</ComicInfo>"
    if comic_info:
        entries["ComicInfo.xml"] = comic_info
    return write_zip(path, entries)


@lru_cache(maxsize=64)
def _pdf_bytes(pages, title, author):
    images = [Image.new("RGB", (60, 90), "teal") for _ in range(pages)]
    buffer = io.BytesIO()
    images[0].save(
        buffer, "PDF", save_all=True, append_images=images[1:], title=title, author=author
    )
    return buffer.getvalue()


def write_pdf(path, *, pages=2, title=None, author=None):
    return write_bytes(path, _pdf_bytes(pages, title, author))


def sfo_bytes(fields):
    table = keys = values = b""
    for key, value in fields.items():
        is_text = isinstance(value, str)
        raw = value.encode() + b"\0" if is_text else struct.pack("<I", value)
        kind = 0x0204 if is_text else 0x0404
        table += struct.pack("<HHIII", len(keys), kind, len(raw), len(raw), len(values))
        keys += key.encode() + b"\0"
        values += raw
    start = 20 + len(table)
    head = struct.pack("<4sIIII", b"\0PSF", 0x101, start, start + len(keys), len(fields))
    return head + table + keys + values


def write_sfo(path, *, title="A Game", title_id="BLES00001", version="01.00"):
    fields = {"APP_VER": version, "BOOTABLE": 1, "TITLE": title, "TITLE_ID": title_id}
    return write_bytes(path, sfo_bytes({k: v for k, v in fields.items() if v is not None}))
