"""Decoded frames made ready for the encoder: upright, progressive, scaled and in SDR."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import av
from av import VideoFrame
from av.filter import Graph

from ister.media.hdr import BY_TRANSFER
from ister.streaming.hls.making.transport import CLOCK

_UNSPECIFIED = 2
_RGB_MATRIX = 0
_MAX_SD_HEIGHT = 576
_TURNS = {
    90: [("transpose", "cclock")],
    180: [("hflip", ""), ("vflip", "")],
    270: [("transpose", "clock")],
}


def convert(frames: Iterable[VideoFrame], size: tuple[int, int]) -> Iterator[VideoFrame]:
    # A broadcast may change its kind of frame midway, and a filter graph is built for one.
    for _, alike in groupby(frames, lambda f: (f.width, f.height, f.format.name, f.color_trc)):
        first = next(alike)
        graph = _graph(first, size)
        for frame in chain([first], alike, [None]):
            graph.push(frame)
            yield from _pulled(graph)


def _pulled(graph: Graph) -> Iterator[VideoFrame]:
    while True:
        try:
            frame = graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return
        # The deinterlacer halves the time base.
        frame.pts = round((frame.pts or 0) * (frame.time_base or CLOCK) / CLOCK)
        frame.time_base = CLOCK
        if frame.color_trc in BY_TRANSFER:
            from ister.streaming.hls.making.tonemap import to_sdr  # An idle server needs no NumPy.

            frame = to_sdr(frame)
        yield frame


def _graph(frame: VideoFrame, size: tuple[int, int]) -> Graph:
    turns = _TURNS.get(frame.rotation % 360, [])
    width, height = reversed(size) if frame.rotation % 180 == 90 else size
    # From half the size down, a plain average is as sharp as bicubic, at half the cost.
    method = "area" if 2 * width <= frame.width and 2 * height <= frame.height else "bicubic"
    scale = f"{width}:{height}:flags={method}"
    source = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={CLOCK}"
        f":colorspace={frame.colorspace}:range={frame.color_range}"
    )
    steps = [("buffer", source)]
    if frame.interlaced_frame:
        steps.append(("yadif", "mode=send_frame:deint=interlaced"))
    if frame.color_trc in BY_TRANSFER:
        steps += [("scale", f"{scale}:out_range=tv"), ("format", "yuv444p10le")]
    else:
        steps += [("scale", f"{scale}:out_range=tv{_matrix(frame)}"), ("format", "yuv420p")]
    graph = Graph()
    steps += [*turns, ("setsar", "1"), ("buffersink", "")]
    graph.link_nodes(*(graph.add(name, arguments or None) for name, arguments in steps))
    graph.configure()
    return graph


def _matrix(frame: VideoFrame) -> str:
    """Name the colour matrix of an untagged source: players would guess it from the new size."""
    if frame.colorspace not in (_UNSPECIFIED, _RGB_MATRIX):
        return ""
    is_sd = frame.height <= _MAX_SD_HEIGHT and frame.width < 1280
    matrix = "smpte170m" if is_sd else "bt709"
    return f":in_color_matrix={matrix}:out_color_matrix={matrix}"
