import io

import pymupdf
import pytest
from PIL import Image

from ister.catalog.kinds import FileRole
from ister.media.covers import read_cover
from ister.media.facts import Description, UnreadableError
from ister.media.pdf import render_page
from tests.support.media import write_cbz, write_epub, write_pdf
from tests.support.reading import RemoteStream, facts_from, facts_of


def test_epub(tmp_path):
    path = write_epub(
        tmp_path / "a.epub",
        title="Salt & Snow",
        author="Ann Lee",
        language="nl-BE",
        description="<p>One <b>two</b>\n&amp; three.</p><p>Four.</p><script>no()</script>",
        isbn="978-0-306-40615-7",
        released="2011-03-04T00:00:00+00:00",
        series="Seasons",
        series_index="2.0",
        overlays=True,
        metadata='<dc:creator id="i">Bo</dc:creator><meta refines="#i" property="role">ill</meta>',
    )
    facts = facts_of(path, FileRole.BOOK)
    assert facts.descriptions == (
        Description(
            title="Salt & Snow",
            authors=("Ann Lee",),
            language="nld",
            text="One two & three.\nFour.",
            released="2011-03-04",
            series="Seasons",
            series_index=2,
            ids={"isbn": "9780306406157"},
        ),
    )
    assert (facts.media_overlays, facts.has_cover, facts.page_count) == (True, True, None)
    assert facts_of(path, FileRole.VOLUME).page_count == 1


def test_epub_collection_is_a_series(tmp_path):
    metadata = """<meta property="belongs-to-collection" id="s">Classics</meta>
        <meta refines="#s" property="collection-type">set</meta>
        <meta property="belongs-to-collection" id="c">Tides</meta>
        <meta refines="#c" property="group-position">3</meta>"""
    facts = facts_of(write_epub(tmp_path / "a.epub", metadata=metadata))
    [described] = facts.descriptions
    assert (described.series, described.series_index, facts.media_overlays) == ("Tides", 3, False)


COVERS = {
    "id": ('<meta name="cover" content="b"/>', {}, b"second"),
    "path in place of an id": ('<meta name="cover" content="Img/B%201.JPG"/>', {}, b"second"),
    "names nothing": ('<meta name="cover" content="gone"/>', {}, b"first"),
    "picture on the first page": ("", {"OEBPS/one.xhtml": '<img src="img/b%201.jpg"/>'}, b"second"),
}


@pytest.mark.parametrize(("metadata", "entries", "expected"), COVERS.values(), ids=COVERS)
def test_epub_cover(tmp_path, metadata, entries, expected):
    path = write_epub(
        tmp_path / "a.epub",
        cover=False,
        metadata=metadata,
        manifest="""<item id="a" href="img/a.jpg" media-type="image/jpeg"/>
            <item id="b" href="img/b%201.jpg" media-type="image/jpeg"/>""",
        entries={"OEBPS/img/a.jpg": b"first", "OEBPS/img/b 1.jpg": b"second", **entries},
    )
    assert read_cover(path.name, RemoteStream(path.read_bytes())) == expected


SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 60">{}</svg>'


@pytest.mark.parametrize("named", ['properties="cover-image"', ""], ids=["EPUB 3", "EPUB 2"])
def test_an_svg_cover_is_drawn_or_gives_the_picture_that_it_frames(tmp_path, named):
    def cover(shapes):
        path = write_epub(
            tmp_path / "a.epub",
            cover=False,
            metadata="" if named else '<meta name="cover" content="c"/>',
            manifest=f"""<item id="a" href="a.jpg" media-type="image/jpeg"/>
                <item id="c" href="c.svg" media-type="image/svg+xml" {named}/>""",
            entries={
                "OEBPS/a.jpg": b"map",
                "OEBPS/b.jpg": b"art",
                "OEBPS/c.svg": SVG.format(shapes),
            },
        )
        return read_cover(path.name, RemoteStream(path.read_bytes()))

    drawn = Image.open(io.BytesIO(cover('<rect width="40" height="60" fill="red"/>')))
    assert drawn.size == (1280, 1920)
    assert drawn.getpixel((640, 960)) == pytest.approx((255, 0, 0), abs=3)
    assert cover('<image href="b.jpg"/>') == b"art"
    outside = tmp_path / "outside.png"
    Image.new("RGB", (40, 60), "blue").save(outside)
    blank = cover(f'<image width="40" height="60" href="{outside}"/>')
    assert Image.open(io.BytesIO(blank)).getpixel((640, 960)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("package", "words"),
    [("not XML", "package"), ("<package/>", "package"), (" " * (9 << 20), "8 MiB")],
    ids=["text", "empty", "too large"],
)
def test_epub_with_a_faulty_package(tmp_path, package, words):
    with pytest.raises(UnreadableError, match=words):
        facts_of(write_epub(tmp_path / "a.epub", entries={"OEBPS/content.opf": package}))


def test_pictures_named_epub_are_no_book(tmp_path):
    with pytest.raises(UnreadableError, match="comic library"):
        facts_of(write_cbz(tmp_path / "a.epub"), FileRole.BOOK)


def test_pdf(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", pages=3, title="Été", author="Ann; Bo")
    facts = facts_of(path, FileRole.BOOK)
    assert facts.page_count == 3
    assert facts.descriptions == (Description(title="Été", authors=("Ann", "Bo")),)
    stream = RemoteStream(path.read_bytes())
    page = Image.open(io.BytesIO(render_page(stream, 2, 240)))
    assert (page.format, page.size) == ("JPEG", (240, 360))
    assert page.getpixel((100, 100)) == pytest.approx((0, 128, 128), abs=4)
    assert render_page(stream, 3) is None


def test_pdf_placeholders_are_no_title(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", title="Microsoft Word - draft3", author="Unknown")
    assert facts_of(path).descriptions == ()


def test_encrypted_pdf(tmp_path):
    def encrypted(**password):
        with pymupdf.open(write_pdf(tmp_path / "a.pdf", title="Été")) as document:
            return document.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_128, **password)

    with pytest.raises(UnreadableError, match="encrypted"):
        facts_from(encrypted(user_pw="secret"), "a.pdf")
    assert facts_from(encrypted(owner_pw="secret"), "a.pdf").descriptions[0].title == "Été"


def test_public_samples(samples):
    for name in ("epub3.epub", "komga.pdf"):
        path = samples / "archives" / name
        assert facts_of(path, FileRole.BOOK).descriptions[0].title
        assert Image.open(io.BytesIO(read_cover(name, RemoteStream(path.read_bytes())))).load()


def test_the_first_of_several_packages_counts(tmp_path):
    listed = '<rootfile full-path="{}" media-type="application/oebps-package+xml"/>'
    container = (
        '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
        f"{listed.format('OEBPS/content.opf')}{listed.format('other.opf')}</rootfiles></container>"
    )
    path = write_epub(tmp_path / "a.epub", entries={"META-INF/container.xml": container})
    assert facts_of(path).descriptions[0].title == "A Book"
