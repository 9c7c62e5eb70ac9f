"""A child process: does one task, a step at a time, whenever its parent allows."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from mmap import mmap
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, cast

import msgspec
from av.container import InputContainer

from ister.errors import NotFoundError
from ister.media.containers import open_container
from ister.media.embedded_subtitles import extract_subtitles
from ister.media.facts import UnreadableError
from ister.media.hdr import DOLBY_VISION, declares_own_colours
from ister.media.streams import WatchedStream
from ister.storage.base import describe
from ister.streaming.cache import store
from ister.streaming.hls import tasks
from ister.streaming.hls.making.audio import encode_audio
from ister.streaming.hls.making.bitmap_files import read_bitmap_file
from ister.streaming.hls.making.bitmaps import (
    BitmapDecoder,
    StoredPacket,
    read_packets,
    sprite_files,
)
from ister.streaming.hls.making.cutting import write_stretch
from ister.streaming.hls.making.headers import split_header
from ister.streaming.hls.making.probing import plan_from_index, read_keyframe_plan, read_outline
from ister.streaming.hls.making.reading import Reader
from ister.streaming.hls.making.texts import text_segments
from ister.streaming.hls.making.transport import copy_segments
from ister.streaming.hls.making.video import encode_video
from ister.streaming.hls.outline import VIDEO_QUALITIES, audio_quality
from ister.streaming.hls.tasks import NotReadyError
from ister.streaming.hls.timeline import SegmentPlan

Files = Iterable[tuple[str, bytes]]

# The first of these that holds a packet is enough to write a header.
_SLIVERS = SegmentPlan(tuple(number / 4 for number in range(24)), 6)


class _Progressing(WatchedStream):
    """A stream on which every read counts as a sign of life."""

    def __init__(self, stream: BinaryIO, stall_s: int) -> None:
        super().__init__(stream)
        self._stall_s = stall_s

    def read(self, size: int | None = -1) -> bytes:
        signal.alarm(self._stall_s)
        return super().read(size)


def work(
    parent: Connection,
    opener: tasks.Opener,
    task: tasks.Task,
    first: int,
    folder: Path,
    stall_s: int,
) -> None:
    """Send None after each step and wait for leave to go on; send the error that ends the task."""
    # The alarm's default action ends the process, even from inside a decoder's endless loop.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.alarm(stall_s)
    ending: Exception = NotFoundError("The file's content ends before this part.")
    try:
        with opener() as stream:
            source = _Progressing(stream, stall_s)
            for files in steps(cast(BinaryIO, source), task, first, folder):
                for name, data in files:
                    # FFmpeg may take an outage for the end of the file.
                    if source.failure is not None:
                        raise source.failure
                    store(folder / name, data)
                    signal.alarm(stall_s)
                signal.alarm(0)
                parent.send(None)
                parent.recv()
                signal.alarm(stall_s)
    except EOFError:
        return
    except UnreadableError as error:
        ending = UnreadableError(str(error))
    except FileNotFoundError:
        ending = NotFoundError("The file is no longer there.")
    except OSError as error:
        cause = describe(error).rstrip(".")
        ending = NotReadyError(f"The file cannot be read or its stream stored right now: {cause}.")
    with suppress(OSError):
        parent.send(ending)


def steps(stream: BinaryIO, task: tasks.Task, first: int, folder: Path) -> Iterator[Files]:
    if isinstance(task, tasks.ExtractTexts):
        found = extract_subtitles(stream)
        yield [(tasks.extracted_name(one.stream_index), msgspec.json.encode(one)) for one in found]
        return
    if isinstance(task, tasks.DrawSprites) and task.file is not None:
        subtitles, packets = read_bitmap_file(stream, task.file)
        yield sprite_files(BitmapDecoder(subtitles, task.video_size), packets, task.stem)
        return
    with open_container(stream) as container:
        match task:
            case tasks.ReadOutline():
                yield _outline(container, stream)
            case tasks.PlanKeyframes(index, duration_s, span):
                plan = read_keyframe_plan(container, index, duration_s, span)
                yield [(tasks.KEYFRAMES_NAME, msgspec.json.encode(plan))]
            case tasks.DrawSprites():
                yield _sprites(container, task, folder)
            case tasks.WriteHeader(track):
                data = next(filter(None, _segments(container, replace(track, plan=_SLIVERS), 0)))
                header, picture = split_header(data, track.container)[0], track.outline.picture
                if picture and picture.hdr == DOLBY_VISION:
                    header = header.replace(b"hvc1", b"dvh1")  # As CODECS names it.
                yield [(task.name, header)]
            case tasks.CutStretch():
                # Through a file, as a stretch of video may not fit in memory.
                with TemporaryFile(dir=folder) as file:
                    write_stretch(container, task, file)
                    file.flush()
                    yield [(tasks.STRETCH_NAME, cast(bytes, mmap(file.fileno(), 0)))]
            case _:
                for number, data in enumerate(_segments(container, task, first), first):
                    if not isinstance(task, tasks.TextTrack):
                        data = split_header(data, task.container)[1]
                    yield [(task.segment_name(number), data)]


def _outline(container: InputContainer, stream: BinaryIO) -> Files:
    outline = read_outline(container, is_dolby_vision=declares_own_colours(stream))
    files = [(tasks.OUTLINE_NAME, msgspec.json.encode(outline))]
    if outline.picture is not None and outline.picture.containers:
        # The index is in memory now, so this spares the playlist a process of its own.
        plan = plan_from_index(container, outline.picture.index, outline.duration_s)
        files += [] if plan is None else [(tasks.KEYFRAMES_NAME, msgspec.json.encode(plan))]
    return files


def _segments(container: InputContainer, track: tasks.Track, first: int) -> Iterator[bytes]:
    if isinstance(track, tasks.TextTrack):
        reader = Reader(container, track.clock_index, others=[track.index], span=track.span)
        return text_segments(reader, container.streams[track.index], track.plan, first)
    if isinstance(track, tasks.AudioTrack):
        sound = track.sound
        index = sound.index if sound.sidecar_index is None else sound.sidecar_index
        reader = Reader(container, index, span=track.outline.span)
        if track.is_copied:
            return copy_segments(reader, track.plan, first, track.container)
        quality = audio_quality(track.sound, track.quality)
        return encode_audio(reader, track.outline, quality, track.plan, first, track.container)
    assert track.outline.picture is not None
    inside = [track.burn.index] if track.burn and track.burn.file is None else []
    reader = Reader(container, track.outline.picture.index, others=inside, span=track.outline.span)
    if track.is_copied:
        return copy_segments(reader, track.plan, first, track.container)
    burner = None
    if track.burn is not None:
        from ister.streaming.hls.making.burning import burner_of  # It needs NumPy.

        burner = burner_of(track.burn, reader, track.outline.picture)
    encoding = VIDEO_QUALITIES[track.quality]
    return encode_video(reader, track.outline, encoding, track.plan, first, burner)


def _sprites(container: InputContainer, task: tasks.DrawSprites, folder: Path) -> Files:
    # The packets of all bitmap streams are kept, so that a second language costs no second pass.
    try:
        stored = (folder / f"bitmaps_{task.index}.msgpack").read_bytes()
        packets = msgspec.msgpack.decode(stored, type=list[StoredPacket])
    except FileNotFoundError:
        by_index = read_packets(container)
        packets = by_index.get(task.index, [])
        for index, found in by_index.items():
            yield f"bitmaps_{index}.msgpack", msgspec.msgpack.encode(found)
    decoder = BitmapDecoder(container.streams[task.index], task.video_size)
    yield from sprite_files(decoder, packets, task.stem)
