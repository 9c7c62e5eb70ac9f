"""PDF and SVG through MuPDF, which reads only the parts of the stream that it needs."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, BinaryIO

from ister.media.facts import MissingToolError, UnreadableError
from ister.media.streams import decoding

if TYPE_CHECKING:
    from PIL import Image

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


class Pdf:
    """An open PDF, valid only inside `open_pdf`."""

    def __init__(self, stream: BinaryIO) -> None:
        from pymupdf import mupdf

        self._source = _Source(stream)
        self._document = mupdf.PdfDocument(self._source.handle)
        if self._document.pdf_needs_password():
            raise UnreadableError("The PDF is encrypted. Save it again without a password.")
        self.page_count: int = self._document.pdf_count_pages()
        if not self.page_count:
            raise UnreadableError(_DAMAGED)

    def close(self) -> None:
        """Free the document now, while the lock is held."""
        del self._document, self._source

    def text_at(self, path: str) -> str:
        """Return the string or name at a path from the trailer, such as Info/Title."""
        value = self._document.pdf_trailer().pdf_dict_getp(path)
        return value.pdf_to_name() or value.pdf_to_text_string()

    def render(self, index: int, width: int) -> "Image.Image":
        return _draw(self._document.pdf_load_page(index).super(), width)


def _draw(page: Any, width: int) -> "Image.Image":
    from PIL import Image
    from pymupdf import mupdf

    box = page.fz_bound_page()
    scale = min(min(width, MAX_PAGE_SIDE) / (box.x1 - box.x0), MAX_PAGE_SIDE / (box.y1 - box.y0))
    pixmap = page.fz_new_pixmap_from_page(mupdf.fz_scale(scale, scale), mupdf.fz_device_rgb(), 0)
    return Image.frombytes("RGB", (pixmap.w(), pixmap.h()), pixmap.fz_pixmap_samples_memoryview())


@contextmanager
def _using_mupdf() -> Iterator[None]:
    from pymupdf import TOOLS

    with _ONE_AT_A_TIME:
        TOOLS.mupdf_display_errors(False)
        try:
            yield
        finally:
            # MuPDF keeps both for the life of the process.
            TOOLS.reset_mupdf_warnings()
            TOOLS.store_shrink(100)


@contextmanager
def open_pdf(stream: BinaryIO) -> Iterator[Pdf]:
    """Open a PDF. In the block, bad content raises UnreadableError, an outage OSError."""
    with _using_mupdf(), decoding(stream, _DAMAGED) as watched, closing(Pdf(watched)) as pdf:
        yield pdf


def render_svg(data: bytes, width: int) -> bytes:
    """Return a drawing as a JPEG. It is opened from memory, so it can link to no file."""
    import pymupdf

    from ister.media.pictures import encode_picture

    with _using_mupdf(), pymupdf.open(stream=data, filetype="svg") as drawing:
        pixels = _draw(drawing[0].this, width)
    return encode_picture(pixels).data


def render_page(stream: BinaryIO, index: int, width: int = DEFAULT_PAGE_WIDTH) -> bytes | None:
    """Return a page, counted from 0, as a JPEG, or None if there is no such page."""
    from ister.media.pictures import encode_picture

    with open_pdf(stream) as pdf:
        if not 0 <= index < pdf.page_count:
            return None
        pixels = pdf.render(index, width)
    return encode_picture(pixels).data
