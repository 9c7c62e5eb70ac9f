"""Books, comics and the markers of games."""

import io
import struct
import zipfile
from functools import lru_cache
from xml.sax.saxutils import escape, quoteattr

from PIL import Image

from tests.support.media.files import picture_bytes, write_bytes


def write_zip(path, entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return write_bytes(path, buffer.getvalue())


def write_epub(
    path,
    *,
    title="A Book",
    author=None,
    language="en",
    description=None,
    isbn=None,
    released=None,
    series=None,
    series_index=None,
    cover=True,
    overlays=False,
    metadata="",
    manifest="",
    entries=None,
):
    """`metadata` and `manifest` add XML to the package; `entries` add files to the zip."""
    fields = {
        "title": title,
        "creator": author,
        "language": language,
        "description": description,
        "identifier": f"urn:isbn:{isbn}" if isbn else "urn:uuid:1",
        "date": released,
    }
    metadata += "".join(f"<dc:{k}>{escape(str(v))}</dc:{k}>" for k, v in fields.items() if v)
    for name, value in (("series", series), ("series_index", series_index)):
        if value is not None:
            metadata += f'<meta name="calibre:{name}" content={quoteattr(str(value))}/>'
    files = {
        "OEBPS/one.xhtml": '<html xmlns="http://www.w3.org/1999/xhtml"><body>One</body></html>'
    }
    manifest += '<item id="one" href="one.xhtml" media-type="application/xhtml+xml"/>'
    if cover:
        files["OEBPS/cover.jpg"] = picture_bytes() if cover is True else cover
        manifest += (
            '<item id="art" href="cover.jpg" media-type="image/jpeg" properties="cover-image"/>'
        )
    if overlays:
        files["OEBPS/one.smil"] = '<smil xmlns="http://www.w3.org/ns/SMIL"/>'
        manifest += '<item id="smil" href="one.smil" media-type="application/smil+xml"/>'
    skeleton = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": (
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
            '<rootfile full-path="OEBPS/content.opf" media-type="application/oebps-package+xml"/>'
            "</rootfiles></container>"
        ),
        "OEBPS/content.opf": (
            '<package xmlns="http://www.idpf.org/2007/opf" version="3.0">'
            f'<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">{metadata}</metadata>'
            f'<manifest>{manifest}</manifest><spine><itemref idref="one"/></spine></package>'
        ),
    }
    return write_zip(path, skeleton | files | (entries or {}))


def write_cbz(path, *, pages=3, comic_info=None):
    """`pages` is a count, names, or names with bytes; `comic_info` is XML or its fields."""
    if isinstance(pages, int):
        pages = [f"{number:03}.jpg" for number in range(1, pages + 1)]
    entries = dict(pages) if isinstance(pages, dict) else dict.fromkeys(pages, picture_bytes())
    if isinstance(comic_info, dict):
        fields = "".join(f"<{k}>{escape(str(v))}</{k}>" for k, v in comic_info.items())
        comic_info = f"<ComicInfo>{fields}</ComicInfo>"
    if comic_info:
        entries["ComicInfo.xml"] = comic_info
    return write_zip(path, entries)


@lru_cache(maxsize=64)
def _pdf_bytes(pages, title, author):
    images = [Image.new("RGB", (60, 90), "teal") for _ in range(pages)]
    buffer = io.BytesIO()
    images[0].save(
        buffer, "PDF", save_all=True, append_images=images[1:], title=title, author=author
    )
    return buffer.getvalue()


def write_pdf(path, *, pages=2, title=None, author=None):
    return write_bytes(path, _pdf_bytes(pages, title, author))


def sfo_bytes(fields):
    table = keys = values = b""
    for key, value in fields.items():
        is_text = isinstance(value, str)
        raw = value.encode() + b"\0" if is_text else struct.pack("<I", value)
        kind = 0x0204 if is_text else 0x0404
        table += struct.pack("<HHIII", len(keys), kind, len(raw), len(raw), len(values))
        keys += key.encode() + b"\0"
        values += raw
    start = 20 + len(table)
    head = struct.pack("<4sIIII", b"\0PSF", 0x101, start, start + len(keys), len(fields))
    return head + table + keys + values


def write_sfo(path, *, title="A Game", title_id="BLES00001", version="01.00"):
    fields = {"APP_VER": version, "BOOTABLE": 1, "TITLE": title, "TITLE_ID": title_id}
    return write_bytes(path, sfo_bytes({k: v for k, v in fields.items() if v is not None}))
