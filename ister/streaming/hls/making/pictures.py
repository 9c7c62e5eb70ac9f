"""Decoded frames made ready for the encoder: upright, progressive, scaled and in SDR."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from tempfile import NamedTemporaryFile

import av
from av import VideoFrame
from av.filter import Graph
from av.video.reformatter import ColorTrc

from ister.streaming.hls.making.transport import CLOCK

_HDR_TRANSFERS = {ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67}
_UNSPECIFIED = 2
_RGB_MATRIX = 0
_MAX_SD_HEIGHT = 576
_TURNS = {
    90: [("transpose", "cclock")],
    180: [("hflip", ""), ("vflip", "")],
    270: [("transpose", "clock")],
}


def convert(frames: Iterable[VideoFrame], size: tuple[int, int]) -> Iterator[VideoFrame]:
    # A broadcast may change its frame size midway, and a filter graph is built for one.
    for _, alike in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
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
        yield frame


def _graph(frame: VideoFrame, size: tuple[int, int]) -> Graph:
    turns = _TURNS.get(frame.rotation % 360, [])
    width, height = reversed(size) if frame.rotation % 180 == 90 else size
    scale = f"{width}:{height}"
    source = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={CLOCK}"
        f":colorspace={frame.colorspace}:range={frame.color_range}"
    )
    steps = [("buffer", source)]
    if frame.interlaced_frame:
        steps.append(("yadif", "mode=send_frame:deint=interlaced"))
    with NamedTemporaryFile("w", suffix=".cube") as table:
        if frame.color_trc in _HDR_TRANSFERS:
            from ister.streaming.hls.making.tonemap import cube_text

            table.write(cube_text(is_hlg=frame.color_trc == ColorTrc.ARIB_STD_B67))
            table.flush()
            steps += [
                ("scale", f"{scale}:in_color_matrix=bt2020"),
                ("format", "gbrp10le"),
                ("lut3d", f"file='{table.name}'"),
                ("scale", "out_color_matrix=bt709:out_range=tv"),
                ("format", "yuv420p"),
                ("setparams", "color_primaries=bt709:color_trc=bt709"),
            ]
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
