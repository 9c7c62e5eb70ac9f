"""Books and comics that are long enough to read in."""

import io
import mimetypes

from PIL import Image, ImageDraw

from tests.support.media.documents import write_cbz, write_zip

WORDS = "the tide came over the weir and the keeper wrote it down before the lamp was lit "


def page_picture(number, size=(400, 600)):
    picture, buffer = Image.new("RGB", size, f"hsl({number * 47 % 360}, 45%, 75%)"), io.BytesIO()
    ImageDraw.Draw(picture).text((60, 200), str(number), "black", font_size=160)
    picture.save(buffer, "JPEG")
    return buffer.getvalue()


def write_comic(path, count=12, wide=(), **comic_info):
    sizes = {n: (800, 600) if n in wide else (400, 600) for n in range(1, count + 1)}
    pages = {f"{n:03}.jpg": page_picture(n, size) for n, size in sizes.items()}
    return write_cbz(path, pages=pages, comic_info=comic_info or None)


def paragraphs(chapter, count=40):
    return "".join(f'<p id="p{n}">[{chapter}.{n}] {WORDS * 6}</p>' for n in range(1, count + 1))


def write_novel(path, bodies=None, *, head="", spine="", entries=None):
    """Write an EPUB with a chapter for each body. In each, the heading is block 0."""
    bodies = dict(enumerate(bodies or map(paragraphs, (1, 2, 3)), 1))

    def document(body):
        return (
            '<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">'
            f"<head><title/>{head}</head><body>{body}</body></html>"
        )

    def each(form):
        return "".join(form.format(n) for n in bodies)

    kind = 'media-type="application/xhtml+xml"'
    items = each(f'<item id="c{{0}}" href="Text/part%20{{0}}.xhtml" {kind}/>')
    links = each('<li><a href="part%20{0}.xhtml">Chapter {0}</a></li>')
    order = each('<itemref idref="c{}"/>')
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": (
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
            '<rootfile full-path="OPS/book.opf" media-type="application/oebps-package+xml"/>'
            "</rootfiles></container>"
        ),
        "OPS/book.opf": (
            '<package xmlns="http://www.idpf.org/2007/opf" version="3.0">'
            '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">'
            f"<dc:title>{path.stem}</dc:title><dc:language>en</dc:language></metadata>"
            f'<manifest>{items}<item id="nav" href="Text/nav.xhtml" properties="nav" {kind}/>'
            f"</manifest><spine {spine}>{order}</spine></package>"
        ),
        "OPS/Text/nav.xhtml": document(f'<nav epub:type="toc"><ol>{links}</ol></nav>'),
    }
    for n, body in bodies.items():
        chapter = f"<section><h1>Chapter {n}</h1>{body}</section>"
        files[f"OPS/Text/part {n}.xhtml"] = document(chapter)
    return write_zip(path, files | (entries or {}))


def write_parts(path, parts, *, metadata="", spine=""):
    """Write an EPUB of whole documents, by name. They may show `page.jpg`."""
    items = "".join(
        f'<item id="i{n}" href="{name}" media-type="{mimetypes.guess_type(name)[0]}"/>'
        for n, name in enumerate(parts)
    )
    order = "".join(f'<itemref idref="i{n}"/>' for n in range(len(parts)))
    package = (
        f'<package xmlns="http://www.idpf.org/2007/opf" version="3.0"><metadata>{metadata}'
        f'<dc:title xmlns:dc="http://purl.org/dc/elements/1.1/">{path.stem}</dc:title>'
        f"</metadata><manifest>{items}</manifest><spine {spine}>{order}</spine></package>"
    )
    entries = parts | {"book.opf": package, "page.jpg": page_picture(1)}
    return write_novel(path, entries={f"OPS/{name}": data for name, data in entries.items()})
