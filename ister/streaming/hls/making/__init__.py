"""What runs in the child processes: an open container in, the bytes of parts out."""

from typing import Any


def convert_sound(*order: Any) -> None:
    """Start a child's conversion. The web process names this, and so loads no FFmpeg."""
    from ister.streaming.hls.making.progressive import send_converted

    send_converted(*order)
