"""Tags, length and chapters of an audio file, whose format is told by its content."""

import io
from collections.abc import Sequence
from typing import Any, BinaryIO

from ister.media.audio_tags import (
    ID3_HEADER_BYTES,
    Fields,
    LocalText,
    fields_of,
    has_picture,
    id3_size,
    load_by_content,
    recoded,
    text_pairs,
)
from ister.media.facts import CueTrack, Facts, StreamFacts, UnreadableError
from ister.media.streams import PROGRAM_FAULTS
from scanning.readers import flac, id3
from scanning.readers.tags import chapter_marks, comment_chapters, tags_of

# mutagen's class, and FFmpeg's names for the format and the codec.
_FORMATS = {
    "OggVorbis": ("ogg", "vorbis"),
    "OggOpus": ("ogg", "opus"),
    "OggFLAC": ("ogg", "flac"),
    "OggSpeex": ("ogg", "speex"),
    "MonkeysAudio": ("ape", "ape"),
    "WavPack": ("wv", "wavpack"),
    "DSF": ("dsf", "dsd_lsbf_planar"),
}
_MP4_CODECS = {"mp4a.40": "aac", "alac": "alac", "ac-3": "ac3", "ec-3": "eac3"}
_ASF_CODECS = {
    "Windows Media Audio Standard": "wmav1",
    "Windows Media Audio 9 Standard": "wmav2",
    "Windows Media Audio 9 Professional": "wmapro",
    "Windows Media Audio 9 Lossless": "wmalossless",
}
_OPUS_SAMPLE_RATE = 48000
_ID3V1_BYTES = 128


def read_audio(stream: BinaryIO) -> Facts:
    header = stream.read(ID3_HEADER_BYTES)
    start = id3_size(header)
    stream.seek(start)
    magic = stream.read(8)
    try:
        if magic.startswith(b"fLaC"):
            blocks = flac.read_blocks(stream, start + 4)
            facts = _facts("flac", "flac", *blocks) if blocks else None
        elif magic.endswith(b"ftyp"):
            facts = _read_mp4(stream)
        elif _is_mpeg_frame(magic) or (start and magic.startswith((b"\0", b"ID3"))):
            facts = _read_mp3(stream, header, start)
        else:
            facts = _read_other(stream)
    except (UnreadableError, *PROGRAM_FAULTS):
        raise
    except Exception:
        facts = None  # With damaged tags the sound may still play, and FFmpeg will tell.
    return facts or _probe(stream, {}, has_cover=False)


def _is_mpeg_frame(magic: bytes) -> bool:
    # AAC has the same eleven sync bits, with a layer of zero.
    return len(magic) > 1 and magic[0] == 0xFF and magic[1] >= 0xE0 and bool(magic[1] & 0x06)


def _read_mp3(stream: BinaryIO, header: bytes, start: int) -> Facts | None:
    from mutagen.mp3 import MPEGInfo

    info: Any = MPEGInfo(stream, start)
    if info.sketchy:
        return None
    fields: Fields = {}
    has_cover, chapters = False, []
    if start and (plain := id3.read_plain_tag(stream, header)):
        fields, has_cover = plain
    elif start:
        from mutagen.id3 import ID3

        stream.seek(0)
        tag = ID3(stream)
        fields, has_cover = fields_of(text_pairs(tag)), has_picture(tag)
        chapters = [
            (chapter.start_time, str(chapter.sub_frames.get("TIT2", "")))
            for chapter in tag.getall("CHAP")
        ]
    if not ("title" in fields and "artist" in fields and "album" in fields):
        fields = _trailing_fields(stream) | fields
    return _facts("mp3", f"mp{info.layer}", info, recoded(fields), has_cover, chapters)


def _trailing_fields(stream: BinaryIO) -> Fields:
    """Return the ID3v1 and APE tags that older programs put at the end of an MP3."""
    from mutagen.apev2 import APEv2
    from mutagen.id3 import ParseID3v1

    stream.seek(-2 * _ID3V1_BYTES, io.SEEK_END)
    tail = stream.read(2 * _ID3V1_BYTES)
    fields: Fields = {}
    if tail[-_ID3V1_BYTES:].startswith(b"TAG"):
        fields = fields_of(text_pairs(ParseID3v1(tail[-_ID3V1_BYTES:])))
        # Under this name, the date of a newer tag comes first.
        fields["id3v1year"] = fields.pop("date", [])
    if b"APETAGEX" in tail:
        fields |= fields_of(text_pairs(APEv2(stream)))
    return fields


def _read_mp4(stream: BinaryIO) -> Facts:
    from mutagen.mp4 import Atoms, MP4Info, MP4Tags  # type: ignore[attr-defined]

    stream.seek(0)
    atoms: Any = Atoms(stream)
    info: Any = MP4Info(atoms, stream)
    fields: Fields = {}
    has_cover = False
    if b"moov.udta.meta.ilst" in atoms:
        tags = atoms[b"moov.udta.meta.ilst"]
        has_cover = any(atom.name == b"covr" for atom in tags.children)
        tags.children = [atom for atom in tags.children if atom.name != b"covr"]
        fields = fields_of(text_pairs(MP4Tags(atoms, stream)))
    codec = _MP4_CODECS.get(info.codec[:7])
    # Chapters are a list in "chpl" or a further track, and only FFmpeg reads both.
    has_chapters = b"moov.udta.chpl" in atoms or len(list(atoms[b"moov"].findall(b"trak"))) > 1
    # Some writers leave out the version of the "meta" box, and mutagen then finds nothing in it.
    has_odd_tags = not fields and (b"moov.udta.meta" in atoms or b"moov.meta" in atoms)
    if has_chapters or has_odd_tags or not codec or not info.length:
        return _probe(stream, fields, has_cover=has_cover)
    return _facts("mp4", codec, info, fields, has_cover)


def _read_other(stream: BinaryIO) -> Facts | None:
    file = load_by_content(stream)
    if file is None:
        return None
    fields, has_cover = recoded(fields_of(text_pairs(file.tags))), has_picture(file.tags)
    if names := _FORMATS.get(type(file).__name__):
        return _facts(*names, file.info, fields, has_cover)
    if codec := _ASF_CODECS.get(getattr(file.info, "codec_type", "")):
        return _facts("asf", codec, file.info, fields, has_cover)
    # The rest hold any of several codecs, which FFmpeg tells apart.
    return _probe(stream, fields, has_cover=has_cover)


def _facts(
    format: str,
    codec: str,
    info: Any,
    fields: Fields,
    has_cover: bool,
    chapters: Sequence[tuple[int, str | None]] = (),
) -> Facts:
    duration_ms = round(info.length * 1000) if info.length > 0 else None
    sound = StreamFacts(
        0,
        "audio",
        codec,
        channels=int(info.channels) or None,
        sample_rate=getattr(info, "sample_rate", _OPUS_SAMPLE_RATE) or None,
        bit_rate=round(getattr(info, "bitrate", 0)) or None,
    )
    return Facts(
        format=format,
        duration_ms=duration_ms,
        streams=(sound,),
        chapters=chapter_marks(chapters or comment_chapters(fields), duration_ms),
        tags=tags_of(fields),
        has_cover=has_cover,
        cue_tracks=_embedded_cue_tracks(fields),
    )


def _probe(stream: BinaryIO, fields: Fields, *, has_cover: bool) -> Facts:
    from msgspec.structs import replace

    from scanning.readers.video import probe

    facts, probed_fields = probe(stream)
    sounds = [found for found in facts.streams if found.type == "audio"]
    if not sounds:
        raise UnreadableError("The file holds no sound. Copy it again, or replace it.")
    if not tags_of(fields):
        is_garbled = any("\ufffd" in text for texts in probed_fields.values() for text in texts)
        fields = recoded(_local_fields(stream)) if is_garbled else probed_fields
    return replace(
        facts,
        streams=tuple(sounds[:1]),
        width=None,
        height=None,
        tags=tags_of(fields),
        has_cover=has_cover or facts.has_cover,
        cue_tracks=_embedded_cue_tracks(fields),
    )


def _local_fields(stream: BinaryIO) -> Fields:
    """Return tags that name no encoding and are not UTF-8, such as those of a WAV file."""
    from ister.media.containers import open_container

    with open_container(stream, tag_encoding="latin-1") as container:
        return fields_of((key, LocalText(text)) for key, text in container.metadata.items())


def _embedded_cue_tracks(fields: Fields) -> tuple[CueTrack, ...]:
    if "cuesheet" not in fields:
        return ()
    from scanning.readers.cue import parse_cue_tracks

    try:
        return parse_cue_tracks("\n".join(fields["cuesheet"]))
    except UnreadableError:
        return ()  # The audio still plays as one track.
