"""The crop and the stills of a video, from one opening of the file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

import av

from ister.media.facts import UnreadableError
from ister.media.hdr import DOLBY_VISION, kind_of_frame
from ister.media.pictures import Picture
from scanning.analysis.bars import Crop, find_crop
from scanning.analysis.keyframes import Video, open_video, profile_of
from scanning.analysis.rendering import render_still

CROP_MOMENTS = 64
# Shares of a slice, nearest to its middle first.
STILL_POSITIONS = (0.5, 0.54, 0.46, 0.6, 0.4, 0.7, 0.3, 0.85, 0.15)
MAX_KEYFRAME_DISTANCE = 0.1
MIN_STILL_LEVEL = 24
BLACK_LEVEL = 2.0

_NO_FRAME = "No frame of the video can be decoded. Copy the file again, or replace it."


@dataclass(frozen=True, slots=True)
class Slice:
    start_ms: int = 0
    duration_ms: int | None = None  # None runs to the end of the file.


@dataclass(frozen=True, slots=True)
class Frames:
    stream_index: int
    crop: Crop
    stills: tuple[Picture | None, ...]  # For each slice; None if black or in wrong colours.


def examine_frames(
    stream: BinaryIO, slices: Sequence[Slice] = (), crop: Crop | None = None
) -> Frames:
    """Find the bars, unless `crop` gives them, and take a still of each slice without them."""
    with open_video(stream) as video:
        crop = crop or _detect_crop(video)
        frames = (_choose_still(video, part, crop) for part in slices)
        stills = tuple(
            render_still(frame, video.pixel_aspect, crop)
            if frame and kind_of_frame(frame) != DOLBY_VISION
            else None
            for frame in frames
        )
        return Frames(video.index, crop, stills)


def _detect_crop(video: Video) -> Crop:
    moments_ms = [int(video.duration_ms * (n + 0.5) / CROP_MOMENTS) for n in range(CROP_MOMENTS)]
    profiles = []
    for frame in video.keyframes(moments_ms):
        profiles.append(profile_of(frame))
        if profiles[-1].fills_frame:
            break
    if all(profile.is_near_black for profile in profiles):
        # A clip that fades in may have no other keyframe than its first.
        if middle := video.frame_at(video.duration_ms // 2):
            profiles.append(profile_of(middle))
        elif not profiles:
            raise UnreadableError(_NO_FRAME)
    return find_crop(profiles, video.width, video.height)


def _choose_still(video: Video, part: Slice, crop: Crop) -> av.VideoFrame | None:
    """Return the well-lit frame nearest to the middle, or else the brightest one."""
    duration_ms = part.duration_ms or video.duration_ms - part.start_ms
    brightest, brightest_level = None, BLACK_LEVEL
    for position in STILL_POSITIONS:
        moment_ms = part.start_ms + int(duration_ms * position)
        frame = next(video.keyframes([moment_ms]), None)
        if not frame or abs(video.time_ms(frame) - moment_ms) > MAX_KEYFRAME_DISTANCE * duration_ms:
            frame = video.frame_at(moment_ms)
        if frame is None:
            continue
        picture_share = crop.width * crop.height / (video.width * video.height)
        level = float(profile_of(frame).rows.mean.mean()) / picture_share
        if level >= MIN_STILL_LEVEL:
            return frame
        if level > brightest_level:
            brightest, brightest_level = frame, level
    return brightest
