"""PDF files through MuPDF, which reads only the parts of the stream that it needs."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from ister.media.facts import MissingToolError, UnreadableError
from ister.media.streams import decoding

DEFAULT_PAGE_WIDTH = 1600
MAX_PAGE_SIDE = 8000

_DAMAGED = "The PDF is damaged or incomplete. Copy it again, or replace it."
_BLOCK_BYTES = 16 * 1024
_END = -1
_ONE_AT_A_TIME = threading.Lock()  # PyMuPDF is not safe for threads.
_Next = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
_Seek = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int)


class _StreamStruct(ctypes.Structure):
    """fz_stream, of MuPDF's public header fitz/stream.h."""

    _fields_ = (
        *((name, ctypes.c_int) for name in ("refs", "error", "eof", "progressive")),
        ("pos", ctypes.c_int64),
        *((name, ctypes.c_int) for name in ("avail", "bits")),
        *((name, ctypes.c_void_p) for name in ("rp", "wp", "state")),
        ("next", _Next),
        ("drop", ctypes.c_void_p),
        ("seek", _Seek),
    )


class _Source:
    """A MuPDF stream fed from Python. PyMuPDF itself takes only a path, or all the bytes."""

    def __init__(self, stream: Any) -> None:
        from pymupdf import mupdf

        self._stream = stream
        self._block = bytearray(_BLOCK_BYTES)
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(self._block))
        self.handle = mupdf.fz_open_memory(mupdf.python_buffer_data(self._block), _BLOCK_BYTES)
        self._struct = _StreamStruct.from_address(self.handle.m_internal_value())
        if (self._struct.rp, self._struct.pos) != (self._address, _BLOCK_BYTES):
            raise MissingToolError("This PyMuPDF is not supported. Install the pinned version.")
        self._struct.next, self._struct.seek = _Next(self._next), _Seek(self._seek)
        self._seek(None, None, 0, 0)

    # No exception can cross a callback. `decoding` raises it afterwards.
    def _next(self, _context: object, _stream: object, _wanted: int) -> int:
        count = 0
        with suppress(OSError):
            count = self._stream.readinto(self._block)
        if not count:
            return _END
        self._struct.rp, self._struct.wp = self._address + 1, self._address + count
        self._struct.pos += count
        return self._block[0]

    def _seek(self, _context: object, _stream: object, offset: int, whence: int) -> None:
        with suppress(OSError):
            self._struct.pos = self._stream.seek(offset, whence)
        self._struct.rp = self._struct.wp = self._address


def is_pdf(stream: BinaryIO) -> bool:
    stream.seek(0)
    head = stream.read(1024)
    return b"%PDF-" in head and not head.startswith((b"PK", b"Rar!", b"7z"))


@contextmanager
def open_pdf(stream: BinaryIO) -> Iterator[Any]:
    """Yield a PyMuPDF document. Bad content raises UnreadableError, an outage OSError."""
    import pymupdf

    with _ONE_AT_A_TIME, decoding(stream, _DAMAGED) as watched:
        pymupdf.TOOLS.mupdf_display_errors(False)
        source = _Source(watched)
        try:
            with pymupdf.Document(pymupdf.mupdf.PdfDocument(source.handle)) as document:
                # PyMuPDF leaves this unset for a document that it did not open itself.
                document.page_count2 = pymupdf.extra.page_count_pdf
                if document.needs_pass:
                    raise UnreadableError("The PDF is encrypted. Save it again without a password.")
                if not document.page_count:
                    raise UnreadableError(_DAMAGED)
                yield document
        finally:
            # MuPDF keeps both for the life of the process.
            pymupdf.TOOLS.reset_mupdf_warnings()
            pymupdf.TOOLS.store_shrink(100)


def trailer_text(document: Any, path: str) -> str:
    """Return the string or name at a path such as Info/Title."""
    from pymupdf import mupdf

    value = mupdf.pdf_dict_getp(mupdf.pdf_trailer(document.this), path)
    return mupdf.pdf_to_name(value) or mupdf.pdf_to_text_string(value)


def count_pages(stream: BinaryIO) -> int:
    with open_pdf(stream) as document:
        return document.page_count


def render_page(stream: BinaryIO, index: int, width: int = DEFAULT_PAGE_WIDTH) -> bytes | None:
    """Return a page, counted from 0, as a JPEG, or None if there is no such page."""
    from PIL import Image

    from ister.media.pictures import encode_picture

    with open_pdf(stream) as document:
        if not 0 <= index < document.page_count:
            return None
        page = document[index]
        scale = min(min(width, MAX_PAGE_SIDE) / page.rect.width, MAX_PAGE_SIDE / page.rect.height)
        pixmap = page.get_pixmap(matrix=(scale, 0, 0, scale, 0, 0), alpha=False)
        pixels = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv)
    return encode_picture(pixels).data
