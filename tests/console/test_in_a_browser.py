"""The main journeys in Chromium. A console error or a serious axe finding fails them."""

import re

import pytest
from django.conf import settings

from ister.catalog.kinds import Sorting, SortingOrder
from ister.playback.preferences import library_sortings
from tests.console.conftest import Visitor, item
from tests.support import media
from tests.support.browser import browser  # noqa: F401
from tests.support.installation import free_port, wait_until

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def tab(browser):  # noqa: F811
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert errors == []


@pytest.fixture
def visit(server, admin, tab):
    name = settings.SESSION_COOKIE_NAME
    value = Visitor(admin).client.cookies[name].value
    tab.context.add_cookies([{"name": name, "value": value, "url": server.url}])
    yield lambda path: tab.goto(server.url + path)
    for page in tab.context.pages:  # They poll, so they must go before the server does.
        page.close()


def check_access(tab):
    from axe_playwright_python.sync_playwright import Axe

    # Preloading fetches the style sheets again, for a rule that is not serious.
    options = {"resultTypes": ["violations"], "preload": False}
    violations = Axe().run(tab, options=options).response["violations"]
    serious = [found for found in violations if found["impact"] in ("serious", "critical")]
    assert [(found["id"], found["nodes"][0]["html"]) for found in serious] == [], tab.url


def test_first_run_from_the_printed_link_to_a_filled_page(ister, tab, tmp_path):
    media.write_video(tmp_path / "Media/Movies/Salt (1994).mkv")
    media.write_video(tmp_path / "Media/TV/Harbour/Harbour S01E01.mkv")
    ister.env["HOME"] = str(tmp_path)
    ister.start("serve", "--host", "127.0.0.1", "--port", free_port())
    wait_until(lambda: "Ister is at" in ister.log.read_text())
    tab.goto(re.search(r"http\S+/setup/\S+", ister.log.read_text())[0])
    check_access(tab)
    for text in ("Ada", "eight or more", "eight or more", "ada@ister.example"):
        tab.keyboard.type(text)
        tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="Media", exact=True).click()
    assert "ada@ister.example" in (ister.data_dir / "ister.toml").read_text()
    tab.get_by_role("button", name="Use this folder").click()
    tab.get_by_text("Film: Salt · 1994").wait_for()
    tab.get_by_label("Holds").first.select_option("music")
    tab.get_by_text("0 of 1 sampled file").wait_for()
    check_access(tab)
    tab.get_by_label("Holds").first.select_option("movie")
    tab.get_by_role("button", name="Add and scan").click()
    tab.get_by_role("link", name="Harbour").wait_for(timeout=90_000)
    tab.get_by_role("link", name="Salt").wait_for(timeout=90_000)
    tab.get_by_text("Checks passed").wait_for()
    check_access(tab)


def test_pages_are_accessible_in_both_themes_and_fit_a_phone(visit, tab, films, shows):
    film, library = item(title="Salt").pk, films.library_id
    paths = [f"/libraries/{library}", f"/items/{film}", f"/items/{item(kind='season').pk}"]
    paths += [f"/libraries/{library}/manage", f"/libraries/{library}/folders", "/problems?q=co"]
    paths += [f"/items/{film}/artwork/cover", "/users", "/account", "/tvs", "/settings/providers"]
    tab.set_viewport_size(PHONE)
    for number, path in enumerate(paths):
        tab.emulate_media(color_scheme=("light", "dark")[number % 2])
        visit(path)
        check_access(tab)
        assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
    tab.get_by_role("button", name="Menu").click()
    tab.get_by_role("link", name="Problems").click()
    tab.get_by_text("Damaged or encrypted").click()
    tab.get_by_text("Broken <img src=x").wait_for()
    tab.get_by_label("Why is my file not showing?").fill("notes")
    tab.get_by_text("does not read .docx").wait_for()


def test_search_opens_by_keyboard(visit, tab, catalog):
    visit(f"/items/{item(kind='album').pk}")
    check_access(tab)
    tab.keyboard.press("/")
    tab.keyboard.type("lokcs\n")
    tab.get_by_role("heading", name="Albums").wait_for()


@pytest.mark.parametrize("pointer", ["mouse", "touch"])
def test_a_tap_beside_the_menu_only_closes_it(visit, tab, films, pointer):
    tab.set_viewport_size(PHONE)
    visit(f"/libraries/{films.library_id}")
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    search = tab.get_by_role("link", name="Search").bounding_box()
    tab.get_by_role("button", name="Menu").click()
    tab.evaluate("addEventListener('click', () => (window.wasTapped = true), true)")
    point = {"x": search["x"] + 20, "y": search["y"] + 20}
    if pointer == "mouse":
        tab.mouse.click(**point)
    else:
        finger = tab.context.new_cdp_session(tab)
        finger.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point]})
        finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    tab.wait_for_function("() => window.wasTapped")
    tab.locator("#sidebar").wait_for(state="hidden")
    tab.get_by_role("link", name="Salt").click()
    tab.locator(".hero").wait_for()
    assert [url for url in asked if url.endswith("/search")] == []


def test_the_sidebar_stays_scrolled_from_page_to_page(visit, tab, films):
    tab.set_viewport_size({"width": 1000, "height": 400})
    visit("/favourites")
    tab.get_by_role("link", name="Settings").click()
    tab.get_by_role("heading", name="Settings").wait_for()
    link = tab.get_by_role("link", name="Settings").bounding_box()
    assert 0 <= link["y"] <= 400 - link["height"]


def test_a_key_draws_no_focus_ring_around_the_whole_page(visit, tab, films):
    visit("/favourites")
    tab.get_by_role("link", name="Users").press("Enter")
    tab.get_by_role("heading", name="Users").wait_for()
    focused = tab.locator("main:focus-visible")
    assert focused.evaluate("main => getComputedStyle(main).outlineStyle") == "none"


def test_an_order_that_is_picked_is_saved_for_every_app(visit, tab, admin, films):
    visit(f"/libraries/{films.library_id}")
    with tab.expect_response("**/order"):
        tab.get_by_label("Sort by").select_option(label="Oldest")
    tab.wait_for_url("**sort=oldest*")
    saved = library_sortings(admin, [films.library_id])[films.library_id]
    assert saved == (Sorting.RELEASE_YEAR, SortingOrder.ASCENDING)
    visit(f"/libraries/{films.library_id}")
    assert tab.get_by_label("Sort by").input_value() == "oldest"
    assert tab.locator(".card strong").first.text_content() == "Salt"


def test_a_track_has_half_of_its_row_for_its_title_on_a_phone(visit, tab, catalog):
    tab.set_viewport_size(PHONE)
    visit(f"/items/{item(kind='album').pk}")
    row = tab.locator(".rows li", has_text="Song 1")
    assert row.locator("a.grow").bounding_box()["width"] > row.bounding_box()["width"] / 2
