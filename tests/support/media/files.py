"""Plain files and pictures."""

import io
from functools import lru_cache
from pathlib import Path

from PIL import Image


def write_bytes(path, data):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def extension_of(path):
    return Path(path).suffix[1:].lower()


@lru_cache(maxsize=64)
def picture_bytes(size=(32, 48), color="teal", format="JPEG"):
    buffer = io.BytesIO()
    Image.new("RGB", size, color).save(buffer, format)
    return buffer.getvalue()


def write_picture(path, *, size=(32, 48), color="teal"):
    format = Image.registered_extensions()[f".{extension_of(path)}"]
    return write_bytes(path, picture_bytes(size, color, format))
