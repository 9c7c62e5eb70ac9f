"""Books and comics: EPUB, PDF and archives of pages, told apart by their content."""

import re
from typing import BinaryIO

from msgspec.structs import replace

from ister.media import comics, epub, pdf
from ister.media.archives import MAX_ENTRY_BYTES, Archive, open_archive
from ister.media.facts import Description, Facts, UnreadableError
from ister.media.languages import language_code
from ister.media.streams import check_size
from ister.media.text import clean_text, distinct

_COMIC_FORMATS = {"zip": "cbz", "rar": "cbr", "rar5": "cbr", "7zip": "cb7"}
_PDF_KEYS = (
    *("Info/Title", "Info/Author", "Info/Subject"),
    *("Root/Lang", "Root/ViewerPreferences/Direction"),
)
# What programs fill in when the writer gave nothing.
_PLACEHOLDER = re.compile(
    r"^(?:untitled|unknown|anonymous|unspecified|admin(?:istrator)?|user|owner)[-\s\d]*$"
    r"|^microsoft (?:word|powerpoint) - |\.(?:docx?|odt|rtf|txt|pdf|indd|qx[dp]|dvi|tex|jpe?g)$",
    re.IGNORECASE,
)


def read_document(stream: BinaryIO) -> Facts:
    facts = read_volume(stream)
    # The parts of a text EPUB are not pages.
    return replace(facts, page_count=None) if facts.format == "epub" else facts


def read_book(stream: BinaryIO) -> Facts:
    facts = read_document(stream)
    if facts.format not in ("epub", "pdf"):
        raise UnreadableError(
            "This is an archive of pictures with no EPUB package. Move it to a comic library."
        )
    return facts


def read_volume(stream: BinaryIO) -> Facts:
    if pdf.is_pdf(stream):
        return _read_pdf(stream)
    with open_archive(stream) as archive:
        return _read_epub(archive) if epub.is_epub(archive) else _read_comic(archive)


def _read_epub(archive: Archive) -> Facts:
    package = epub.read_package(archive)
    return Facts(
        format="epub",
        page_count=package.spine_length,
        has_cover=package.cover is not None,
        media_overlays=package.media_overlays,
        descriptions=(package.description,),
    )


def _read_comic(archive: Archive) -> Facts:
    pages = comics.pages_of(archive)
    if not pages:
        raise UnreadableError(
            "The archive holds neither pictures nor an EPUB package. Replace it, or delete it."
        )
    largest = max(pages, key=lambda page: page.size)
    check_size(largest.size, MAX_ENTRY_BYTES, f"The page {largest.name}")
    info = comics.read_comic_info(archive)
    return Facts(
        format=_COMIC_FORMATS[archive.kind],
        page_count=len(pages),
        has_cover=True,
        descriptions=(info.description,) if info.description else (),
        warning=info.warning,
    )


def _read_pdf(stream: BinaryIO) -> Facts:
    with pdf.open_pdf(stream) as document:
        title, author, subject, language, direction = (
            _meant(document.text_at(key)) for key in _PDF_KEYS
        )
        description = Description(
            title=title,
            text=subject,
            authors=distinct((author or "").split(";")),
            language=language_code(language or ""),
            right_to_left=True if direction == "R2L" else None,
        )
        return Facts(
            format="pdf",
            page_count=document.page_count,
            has_cover=True,
            descriptions=(description,) if description != Description() else (),
        )


def _meant(raw: str) -> str | None:
    # MuPDF hands on the bytes of a faulty text as surrogates.
    text = clean_text(raw.encode(errors="ignore").decode())
    return None if text is None or _PLACEHOLDER.search(text) else text
