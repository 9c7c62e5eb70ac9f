"""Audio and video, with their tags, chapters and subtitles."""

import base64
import io
from fractions import Fraction
from functools import cache, lru_cache

import av
import mutagen
import numpy as np
from mutagen import flac, id3, mp4

from tests.support.media.files import extension_of, picture_bytes, write_bytes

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


def _spans_ms(chapters, seconds):
    starts = [round(start * 1000) for start, _ in chapters] + [round(seconds * 1000)]
    return [(starts[n], starts[n + 1], title) for n, (_, title) in enumerate(chapters)]


def set_chapters(container, chapters, seconds):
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
        set_chapters(container, chapters, seconds)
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
    extension = extension_of(path)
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
        set_chapters(container, chapters, seconds)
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
        extension_of(path), seconds, size, tuple(chapters), tuple(audio_languages), tracks, title
    )
    return write_bytes(path, data)
