"""The BlurHash of a picture: a few cosine components that players show while it loads."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ister.media.pictures import decode_picture

MAX_SIDE = 96
COMPONENTS_ACROSS, COMPONENTS_DOWN = 4, 3

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#$%*+,-.:;=?@[]^_{|}~"
_CODES = np.arange(256) / 255
_LIGHT_BY_CODE = np.where(_CODES <= 0.04045, _CODES / 12.92, ((_CODES + 0.055) / 1.055) ** 2.4)


def blurhash_of(data: bytes) -> str:
    return encode_pixels(np.asarray(decode_picture(data, MAX_SIDE, MAX_SIDE)))


def encode_pixels(pixels: NDArray[np.uint8]) -> str:
    height, width, _ = pixels.shape
    by_row = _cosines(COMPONENTS_ACROSS, width) @ _LIGHT_BY_CODE[pixels]
    components = (_cosines(COMPONENTS_DOWN, height) @ by_row.reshape(height, -1)).reshape(-1, 3)
    average, details = components[0], 2 * components[1:]

    contrast = int(np.clip(np.floor(np.abs(details).max() * 166 - 0.5), 0, 82))
    scaled = details / ((contrast + 1) / 166)
    steps = np.clip(np.floor(np.sign(scaled) * np.sqrt(np.abs(scaled)) * 9 + 9.5), 0, 18)
    srgb = np.where(average <= 0.0031308, average * 12.92, 1.055 * average ** (1 / 2.4) - 0.055)
    return (
        _base83(COMPONENTS_ACROSS - 1 + (COMPONENTS_DOWN - 1) * 9, 1)
        + _base83(contrast, 1)
        + _base83(int.from_bytes((srgb * 255 + 0.5).astype(np.uint8).tobytes()), 4)
        + "".join(_base83(int(value), 2) for value in steps @ (19 * 19, 19, 1))
    )


@cache
def _cosines(count: int, length: int) -> NDArray[np.float64]:
    return np.cos(np.pi * np.outer(np.arange(count), np.arange(length)) / length) / length


def _base83(value: int, length: int) -> str:
    return "".join(_DIGITS[value // 83**place % 83] for place in reversed(range(length)))
