"""Makers of videos with chosen pictures, and of videos with subtitle streams of any codec."""

import io
from fractions import Fraction

import av
import numpy as np

WIDTH, HEIGHT = 320, 180


def scene(box=(0, 0, WIDTH, HEIGHT), level=120, *, around=0, size=(WIDTH, HEIGHT)):
    """Return RGB pixels: a textured picture of about `level` (grey or RGB) in `box`."""
    x, y, width, height = box
    pixels = np.full((size[1], size[0], 3), around, "uint8")
    texture = 1 + 0.2 * np.sin(np.arange(width) / 5) * np.cos(np.arange(height) / 7)[:, None]
    pixels[y : y + height, x : x + width] = (texture[..., None] * np.array(level)).clip(0, 255)
    return pixels


def film(scenes, *, format="matroska", codec="libx264", rate=1, rotation=0, live=False, **encoder):
    """Return the bytes of a video with one frame for each scene. `encoder` sets its attributes."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=format, options={"live": str(int(live))}) as container:
        video = container.add_stream(codec, rate=rate)
        video.height, video.width, _ = scenes[0].shape
        if codec == "libx264":
            video.options = {"preset": "veryfast", "sc_threshold": "0"}
        for name, value in ({"gop_size": 1} | encoder).items():
            setattr(video.codec_context, name, value)
        if rotation:
            video.set_display_rotation(rotation)
        for number, pixels in enumerate(scenes):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(
                format=video.pix_fmt, dst_color_range=encoder.get("color_range", 1)
            )
            frame.pts = number
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return buffer.getvalue()


ASS_HEADER = b"""[Script Info]
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, SecondaryColour, OutlineColour, BackColour, \
Bold, Italic, Underline, StrikeOut, ScaleX, ScaleY, Spacing, Angle, BorderStyle, Outline, Shadow, \
Alignment, MarginL, MarginR, MarginV, Encoding
Style: Default,Arial,16,&Hffffff,&Hffffff,&H0,&H0,0,0,0,0,100,100,0,0,1,1,0,2,10,10,10,1
Style: Thought,Arial,16,&Hffffff,&Hffffff,&H0,&H0,0,-1,0,0,100,100,0,0,1,1,0,2,10,10,10,1

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
"""


def subtitled(tracks, format="matroska"):
    """Return a video's bytes. A track is (codec, [(start_ms, end_ms, packet bytes), ...])."""
    buffer = io.BytesIO()
    with (
        av.open(io.BytesIO(film([scene()] * 4, format=format))) as source,
        av.open(buffer, "w", format=format) as container,
    ):
        video = container.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for packet in packets:
            packet.stream = video
        for codec, cues in tracks:
            stream = container.add_stream(codec)
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
            stream.codec_context.subtitle_header = ASS_HEADER
            stream.metadata["language"] = "eng"
            for start_ms, end_ms, payload in cues:
                packet = av.Packet(payload)
                packet.stream, packet.time_base = stream, Fraction(1, 1000)
                packet.pts = packet.dts = start_ms
                packet.duration = end_ms - start_ms
                packets.append(packet)
        container.mux(sorted(packets, key=lambda packet: packet.pts * packet.time_base))
    return buffer.getvalue()
