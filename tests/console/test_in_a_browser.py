"""The main journeys in Chromium. A console error or a serious axe finding fails them."""

import json
import re

import pytest
from django.conf import settings
from django.urls import reverse

from ister.catalog.models import File, Segment, WatchStatus
from tests.console.conftest import Visitor, item
from tests.streaming.hls.clips import clip
from tests.support import media
from tests.support.browser import browser  # noqa: F401
from tests.support.catalog import scan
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
    return lambda path: tab.goto(server.url + path)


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


def test_an_episode_plays_with_subtitles_skips_its_intro_and_leads_on(visit, tab, shows):
    link = item(kind="episode", number=1).links.get()
    Segment.objects.create(item=link.item, file=link.file, type="intro", start_ms=0, end_ms=7000)
    visit(f"/items/{link.item_id}/play")
    tab.get_by_role("button", name="Skip intro").wait_for()
    tab.locator("video").evaluate("video => video.pause()")
    tab.get_by_label("Subtitles").select_option(index=1)
    shown = "v => [...v.textTracks].flatMap(t => [...t.cues ?? []]).map(cue => cue.text)"
    assert wait_until(lambda: tab.locator("video").evaluate(shown), 20)[0] == "Ahoy"
    check_access(tab)
    tab.get_by_role("button", name="Skip intro").click()
    assert tab.locator("video").evaluate("video => video.currentTime") == 7
    tab.locator("video").evaluate("video => video.play()")
    tab.get_by_role("heading", name="Episode 2").wait_for()
    assert WatchStatus.objects.get(item=link.item).watched


def test_an_album_plays_through_and_search_opens_by_keyboard(visit, tab, catalog):
    visit(f"/items/{item(kind='album').pk}")
    tab.get_by_role("link", name="Play", exact=True).click()
    tab.get_by_role("heading", name="Song 2").wait_for()
    check_access(tab)
    tab.keyboard.press("/")
    tab.keyboard.type("lokcs\n")
    tab.get_by_role("heading", name="Albums").wait_for()


def test_a_cue_track_plays_as_a_file_of_its_own(visit, tab, tmp_path):
    media.write_audio(tmp_path / "Band/Live/all.flac", seconds=9)
    tracks = (f'TRACK 0{n} AUDIO\nTITLE "T{n}"\nINDEX 01 00:0{3 * n - 3}:00\n' for n in (1, 2, 3))
    (tmp_path / "Band/Live/all.cue").write_text(f'FILE "all.flac" WAVE\n{"".join(tracks)}')
    scan(tmp_path, "music")
    visit(f"/items/{(second := item(title='T2')).pk}")
    tab.get_by_role("link", name="Play", exact=True).click()
    tab.get_by_role("heading", name="T3").wait_for()
    assert second.watch_statuses.values_list("progress_ms", "watched").get() == (3000, True)


ORIGINALS = {
    "the picture is copied beside converted sound": ("libx264", "eac3", True),
    "what the browser cannot show is no original": ("mpeg2video", "mp2", False),
}


@pytest.mark.parametrize(("video", "sound", "is_copied"), ORIGINALS.values(), ids=ORIGINALS)
def test_original_is_played_where_it_can_be(visit, tab, tmp_path, video, sound, is_copied):
    media.write_bytes(tmp_path / "Clip (2020).mkv", clip(video=video, sounds=(sound,)))
    scan(tmp_path, "movie")
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    visit(reverse("play", args=[item(kind="movie").pk]))
    tab.wait_for_function("() => document.querySelector('video').currentTime > 0.5")
    segments = [url for url in asked if "seg_video" in url]
    assert {"_copy_" in url for url in segments} == {is_copied}
    assert any("seg_audio_1_" in url and "_copy" not in url for url in asked)
    assert ("Original" in tab.locator("#quality").text_content()) is is_copied


def test_version_that_the_browser_plays_is_the_default(visit, tab, tmp_path):
    for label, video in (("A", "mpeg2video"), ("B", "libx264")):
        media.write_bytes(tmp_path / f"Clip (2020)/Clip (2020) - {label}.mkv", clip(video=video))
    scan(tmp_path, "movie")
    for _ in ("before", "after the browser has said what it takes"):
        visit(reverse("play", args=[item(kind="movie").pk]) + "?restart")
        cue = json.loads(tab.locator("#cue").text_content())
        assert File.objects.get(pk=cue["file_id"]).path.endswith("B.mkv")
