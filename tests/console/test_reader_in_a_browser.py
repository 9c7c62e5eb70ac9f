"""The reader in Chromium, with a keyboard and with fingers."""

import re

import pytest
from django.conf import settings

from ister.catalog.models import File, WatchStatus
from ister.playback import reading
from ister.playback.continue_watching import continuations
from tests.console.conftest import Visitor
from tests.console.test_in_a_browser import PHONE, check_access
from tests.support import books, media
from tests.support.browser import browser  # noqa: F401
from tests.support.catalog import scan
from tests.support.installation import wait_until

# The numbers of the paragraphs that are on the screen, such as "2.14".
VISIBLE_TEXT = """() => {
  const frame = document.querySelector(".leaves iframe");
  if (!frame?.contentDocument?.body || frame.style.visibility !== "visible") return [];
  const [{ x }, page] = [frame, frame.parentNode.parentNode].map((e) => e.getBoundingClientRect());
  const isShown = (box) => box.right + x > page.left && box.left + x < page.right;
  return [...frame.contentDocument.querySelectorAll("p[id]")]
    .filter((p) => [...p.getClientRects()].some(isShown))
    .map((p) => p.textContent.match(/[\\d.]+/)[0]);
}"""
VISIBLE_PAGES = """() => [...document.querySelectorAll(".sheets img")]
  .sort((a, b) => a.x - b.x).map((image) => Number(image.alt.slice(5)))"""


@pytest.fixture
def read(browser, server, admin):  # noqa: F811
    """Give a function that opens a file, by its name, on a device of its own."""
    name, errors, devices = settings.SESSION_COOKIE_NAME, [], []
    cookie = {"name": name, "value": Visitor(admin).client.cookies[name].value, "url": server.url}

    def open_file(file_name, phone=False):
        options = {"viewport": PHONE, "has_touch": True, "is_mobile": True} if phone else {}
        devices.append(device := browser.new_context(**options))
        device.add_cookies([cookie])
        tab = device.new_page()
        tab.on("pageerror", lambda error: errors.append(error.stack))
        tab.goto(f"{server.url}/items/{file_named(file_name).links.get().item_id}")
        tab.get_by_role("link", name=re.compile("^Read")).first.click()
        tab.locator(".sheets img, .leaves iframe").first.wait_for()
        return tab

    yield open_file
    for device in devices:
        device.close()
    assert errors == []


@pytest.fixture
def comics(server, tmp_path):
    books.write_comic(tmp_path / "Patrol/Patrol 01.cbz", wide=[6])
    media.write_pdf(tmp_path / "Patrol/Patrol 02.pdf", pages=4)
    scan(tmp_path, "comic")


@pytest.fixture
def novel(server, tmp_path):
    books.write_novel(tmp_path / "Ann/Tides.epub")
    scan(tmp_path, "book")


def file_named(name):
    return File.objects.get(path__endswith=name)


def stored():
    return WatchStatus.objects.values_list("reading_location", flat=True).first() or ""


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def shows_pages(tab, *numbers):
    wait_until(lambda: tab.evaluate(VISIBLE_PAGES) == list(numbers), 20)


def shows_text(tab, number):
    wait_until(lambda: number in tab.evaluate(VISIBLE_TEXT), 20)


def saved(tab, part):
    wait_until(lambda: tab.wait_for_timeout(20) or part in stored(), 20)


def touch(tab, *moves):
    """Put fingers down at the first points, move them through the others, and lift them."""
    session = tab.context.new_cdp_session(tab)
    kinds = ["touchStart", *["touchMove"] * (len(moves) - 1), "touchEnd"]
    for kind, points in zip(kinds, [*moves, []], strict=True):
        fingers = [{"x": x, "y": 400, "id": n} for n, x in enumerate(points)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})


def test_a_comic_turns_by_quick_keys_keeps_its_page_and_leads_on(comics, read, admin):
    tab = read("Patrol 01.cbz")
    assert stored() == ""
    press(tab, *["ArrowRight"] * 5)
    shows_pages(tab, 6)
    tab.get_by_label("Page number").fill("3")
    press(tab, "Enter", "ArrowRight")
    saved(tab, "ister-comic:v1;page=3;pct=0.333333")
    assert len(continuations(admin)) == 1
    check_access(tab)
    tab.get_by_label("Close the book").click()
    tab.locator(".book").wait_for(state="detached")
    tab.go_back()
    shows_pages(tab, 4)
    tab.reload()
    shows_pages(tab, 4)
    press(tab, "End", "ArrowRight")
    tab.get_by_role("link", name="Next volume").wait_for()
    press(tab, "Enter")
    tab.get_by_text("of 4").wait_for()
    shows_pages(tab, 1)
    assert WatchStatus.objects.get().watched


def test_pages_fit_zoom_pair_up_and_run_from_right_to_left(comics, read):
    tab = read("Patrol 01.cbz")

    def width():
        return tab.locator(".sheets").bounding_box()["width"]

    whole = width()
    press(tab, "+")
    assert width() == pytest.approx(whole * 1.25, abs=2)
    press(tab, "w")
    wait_until(lambda: width() > 1250, 10)
    press(tab, "Space")
    assert tab.locator(".leaves").evaluate("leaves => leaves.scrollTop") > 0
    press(tab, "w", "d", "f")
    wait_until(lambda: tab.evaluate("Boolean(document.fullscreenElement)"), 10)
    for spread in ((2, 3), (4, 5), (6,), (7, 8)):
        press(tab, "ArrowRight")
        shows_pages(tab, *spread)
    press(tab, "f")
    tab.get_by_role("button", name="Display").click()
    with tab.expect_response("**/direction"):
        tab.get_by_label("Right to left").check()
    press(tab, "Escape", "ArrowLeft")
    shows_pages(tab, 10, 9)
    saved(tab, "page=8;pct=0.833333")
    phone = read("Patrol 01.cbz", phone=True)
    shows_pages(phone, 9)
    touch(phone, [80], [180], [280])
    shows_pages(phone, 10)
    touch(phone, [150, 210], [120, 240], [90, 270])
    wait_until(lambda: phone.locator(".sheets").bounding_box()["width"] > 700, 10)


def test_a_phone_held_sideways_fills_its_width(comics, read):
    phone = read("Patrol 02.pdf", phone=True)
    phone.set_viewport_size({"width": 780, "height": 360})
    wait_until(lambda: phone.locator(".sheets").bounding_box()["width"] > 770, 10)


def test_a_book_keeps_its_own_styles_and_its_drawings_in_the_dark(server, tmp_path, read):
    rule = '@namespace epub "http://www.idpf.org/2007/ops"; [epub|type~="note"] { display: none }'
    body = '<img src="none.png"/><p id="n" epub:type="note">9.9</p>' + books.paragraphs(1, 1)
    books.write_novel(tmp_path / "Ann/Tides.epub", [body], head=f"<style>{rule}</style>")
    scan(tmp_path, "book")
    tab = read("Tides.epub")
    tab.emulate_media(color_scheme="dark")
    tab.reload()
    wait_until(lambda: tab.evaluate(VISIBLE_TEXT) == ["1.1"], 20)
    picture = tab.frame_locator(".leaves iframe").locator("img")
    assert picture.evaluate("img => getComputedStyle(img).backgroundColor") == "rgb(255, 255, 255)"


def test_an_older_tab_asks_before_it_replaces_a_newer_place(comics, read):
    older, newer = read("Patrol 01.cbz"), read("Patrol 01.cbz")
    press(newer, *["ArrowRight"] * 8)
    saved(newer, "page=8;")
    press(older, "ArrowRight")
    older.get_by_role("button", name="Go there").wait_for()
    assert "page=8;" in stored()
    older.get_by_role("button", name="Go there").click()
    shows_pages(older, 9)
    press(older, "ArrowLeft")
    saved(older, "page=7;")
    newer.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    shows_pages(newer, 8)


def test_a_network_cut_loses_neither_the_page_nor_the_place(comics, read):
    tab = read("Patrol 01.cbz")
    tab.context.set_offline(True)
    press(tab, "End")
    tab.get_by_text("not saved yet").wait_for()
    tab.get_by_role("button", name="Try again").wait_for()
    tab.context.set_offline(False)
    tab.get_by_role("button", name="Try again").click()
    shows_pages(tab, 12)
    saved(tab, "page=11;")


def test_an_epub_shares_its_place_with_the_player_at_any_type_size(novel, read, admin):
    file = file_named("Tides.epub")
    location = "ister:v1;spine=c2;block=20;pct=0.500000"
    reading.record_reading(admin, file.links.get().item_id, location, 0.5, file_id=file.pk)
    tab = read("Tides.epub")
    shows_text(tab, "2.20")
    press(tab, "+", "+", "+", "+")
    size = "frame => getComputedStyle(frame.contentDocument.querySelector('p')).fontSize"
    tab.wait_for_timeout(300)
    shows_text(tab, "2.20")
    assert tab.locator("iframe").evaluate(size) == "28.8px"
    assert stored() == location
    press(tab, "ArrowRight", "ArrowRight", "ArrowRight")
    tab.wait_for_timeout(1000)
    first = tab.evaluate(VISIBLE_TEXT)[0]
    saved(tab, f"ister:v1;spine=c2;block={first[2:]};")
    before = tab.evaluate(VISIBLE_TEXT)
    tab.reload()
    wait_until(lambda: tab.evaluate(VISIBLE_TEXT) == before, 20)
    shows_text(read("Tides.epub", phone=True), first)


@pytest.mark.parametrize("direction", ["ltr", "rtl"])
def test_turning_through_an_epub_skips_no_paragraph(server, tmp_path, read, direction):
    bodies = [books.paragraphs(n, 7) for n in (1, 2)]
    spine = f'page-progression-direction="{direction}"'
    books.write_novel(tmp_path / "Ann/Tides.epub", bodies, spine=spine)
    scan(tmp_path, "book")
    tab, seen = read("Tides.epub", phone=True), set()
    shows_text(tab, "1.1")
    swipe = ([280], [180], [80])[:: 1 if direction == "ltr" else -1]
    while "pct=1.0" not in (before := stored()):
        seen |= {*tab.evaluate(VISIBLE_TEXT)}
        touch(tab, *swipe)
        wait_until(lambda: tab.wait_for_timeout(20) or stored() != before, 20)
    last = tab.evaluate(VISIBLE_TEXT)
    assert seen | {*last} == {f"{chapter}.{n}" for chapter in (1, 2) for n in range(1, 8)}
    tab.reload()
    wait_until(lambda: tab.evaluate(VISIBLE_TEXT) == last, 20)


def test_a_book_in_vertical_writing_opens_at_its_page(server, tmp_path, read):
    style = "<style>html { writing-mode: vertical-rl }</style>"
    books.write_novel(tmp_path / "Ann/Tides.epub", head=style)
    scan(tmp_path, "book")
    tab = read("Tides.epub")
    tab.get_by_text("0%", exact=True).wait_for()
    press(tab, "PageDown")
    saved(tab, "spine=c1;")
    top = "Math.round(document.querySelector('.leaves iframe')?.getBoundingClientRect().top)"
    before = tab.evaluate(top)
    assert before < -500
    tab.reload()
    wait_until(lambda: tab.evaluate(top) == before, 20)


def test_contents_and_themes_work_by_keyboard(novel, read):
    tab = read("Tides.epub")
    shows_text(tab, "1.1")
    press(tab, "c", "Tab", "Tab", "Enter")
    saved(tab, "spine=c3;block=0;")
    assert tab.locator("#book-chapter").inner_text() == "Chapter 3"
    press(tab, "ArrowLeft")
    shows_text(tab, "2.40")
    tab.get_by_role("button", name="Display").press("Enter")
    tab.get_by_label("Theme").select_option("dark")
    check_access(tab)
    tab.reload()
    shows_text(tab, "2.40")
    colour = "frame => getComputedStyle(frame.contentDocument.querySelector('p')).color"
    assert tab.locator("iframe").evaluate(colour) == "rgb(231, 238, 242)"


XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head>{}</head><body>{}</body></html>'
# The left and right edge of each picture in a book's frames, by its id.
EDGES = """() => Object.fromEntries([...document.querySelectorAll("iframe")].flatMap((frame) =>
  [...frame.contentDocument.images].filter((image) => image.complete).map((image) => {
    const [{ x }, { left, right }] = [frame, image].map((each) => each.getBoundingClientRect());
    return [image.id, [x + left, x + right]];
  })))"""


@pytest.mark.parametrize(("direction", "left", "right"), [("ltr", "2", "3"), ("rtl", "3", "2")])
def test_fixed_pages_turn_and_meet_in_the_middle(server, tmp_path, read, direction, left, right):
    head = '<meta name="viewport" content="width=400, height=600"/><style>*{margin:0}</style>'
    books.write_parts(
        tmp_path / "Ann/Patrol.epub",
        {f"{n}.xhtml": XHTML.format(head, f'<img id="{n}" src="page.jpg"/>') for n in range(1, 6)},
        metadata='<meta property="rendition:layout">pre-paginated</meta>',
        spine=f'page-progression-direction="{direction}"',
    )
    scan(tmp_path, "book")
    tab = read("Patrol.epub")

    def gap():
        edges = tab.evaluate(EDGES)
        return edges[right][0] - edges[left][1] if set(edges) == {left, right} else 999

    press(tab, "PageDown")
    assert wait_until(lambda: abs(gap()) < 1, 20)
    press(tab, "PageDown")
    assert wait_until(lambda: set(tab.evaluate(EDGES)) == {"4", "5"}, 20)
    press(tab, "PageUp")
    assert wait_until(lambda: abs(gap()) < 1, 20)


def test_a_bare_svg_and_one_with_prefixes_show_their_picture(server, tmp_path, read):
    drawing = (
        '<s:svg xmlns:s="http://www.w3.org/2000/svg" viewBox="0 0 400 600">'
        '<s:image width="400" height="600" href="page.jpg"/></s:svg>'
    )
    books.write_parts(tmp_path / "Ann/Tides.epub", {"cover.svg": drawing})
    scan(tmp_path, "book")
    picture = read("Tides.epub").frame_locator(".leaves iframe").locator("image")
    assert picture.bounding_box()["height"] > 300
    assert picture.evaluate("image => image.decode().then(() => true)")


def test_a_book_that_tries_to_run_scripts_only_shows_its_text(server, tmp_path, read):
    mark = "top.ran = true"
    drawing = (
        f'<svg xmlns="http://www.w3.org/2000/svg" onload="{mark}"><script>{mark}</script></svg>'
    )
    tries = (
        f'<script>{mark}</script><script src="try.js"/><img src="none.png" onerror="{mark}"/>'
        f'{drawing}<object data="try.svg"/><iframe src="try.svg" height="9"/>'
        f'<iframe srcdoc="&lt;script>{mark}&lt;/script>" height="9"/>'
        f'<p><a href="javascript:{mark}">Script</a> <a href="part%202.xhtml#p9">Note</a></p>'
    )
    books.write_novel(
        tmp_path / "Ann/Tides.epub",
        [tries + books.paragraphs(1, 1), f"Not&nbsp;XML<br>{books.paragraphs(2)}"],
        head='<meta http-equiv="refresh" content="0; url=try.svg"/>',
        entries={"OPS/Text/try.js": mark, "OPS/Text/try.svg": drawing},
    )
    scan(tmp_path, "book")
    tab = read("Tides.epub")
    shows_text(tab, "1.1")
    chapter = tab.frame_locator(".leaves iframe")
    assert chapter.locator("body script").count() == 3
    assert tab.locator(".leaves iframe").get_attribute("sandbox") == "allow-same-origin"
    chapter.get_by_role("link", name="Script").click()
    chapter.get_by_role("link", name="Note").click()
    shows_text(tab, "2.9")
    assert tab.evaluate("window.ran") is None
    # The same holds for a part that is opened by its own address.
    tab.goto(f"{server.url}/epub/{file_named('Tides.epub').pk}/resource/OPS/Text/try.svg")
    assert tab.evaluate("window.ran") is None
