"""Listening and watching in Chromium."""

# ruff: noqa: F811

import io
import json
import time

import numpy as np
import pytest
from django.conf import settings
from django.urls import reverse
from PIL import Image

from ister.catalog.models import File, Line, PlayQueue, Segment
from ister.net import probe
from ister.playback.positions import resume_points, save_position
from ister.playback.sessions.now_playing import Snapshot
from ister.playback.user_settings import settings_of
from tests.console.conftest import Visitor, item
from tests.console.test_in_a_browser import PHONE, check_access, tab, visit  # noqa: F401
from tests.podcasts import feeds
from tests.streaming.hls.clips import clip
from tests.support import media
from tests.support.browser import browser  # noqa: F401
from tests.support.catalog import run, run_jobs, scan
from tests.support.installation import wait_until
from tests.support.stand_ins import Answer, WebStandIn

SOUNDING = "[...document.querySelectorAll('audio')].find(a => !a.paused && a.currentTime)"
SHOWN = "[...document.querySelector('video').textTracks].flatMap(t => [...t.cues ?? []])"


def until(tab, expression):
    tab.wait_for_function(f"() => {expression}")


def until_video(tab, condition):
    until(tab, f"(v => v?.readyState > 1 && {condition})(document.querySelector('video'))")


def test_music_goes_on_while_one_browses_and_its_queue_is_edited_by_keyboard(visit, tab, tmp_path):
    for n in (1, 2, 3):
        tags = {"title": f"Song {n}", "artist": "Band", "album": "Locks"}
        tags |= {"replaygain_album_gain": "-20 dB", "replaygain_track_gain": "-6 dB"}
        media.write_audio(tmp_path / f"Locks/0{n}.flac", seconds=60, **tags)
    (tmp_path / "Locks/01.lrc").write_text("[00:00.00]Ahoy\n[00:55.00]Farewell\n")
    scan(tmp_path, "music")
    visit(f"/items/{item(kind='album').pk}")
    tab.get_by_role("link", name="Play", exact=True).click()
    until(tab, f"(window.first = {SOUNDING})")
    tab.get_by_role("link", name="Users").click()
    tab.get_by_role("heading", name="Users").wait_for()
    tab.keyboard.press("/")
    tab.keyboard.type("locks\n")
    tab.get_by_role("heading", name="Albums").wait_for()
    tab.go_back()
    tab.get_by_role("heading", name="Users").wait_for()
    assert tab.evaluate("!first.paused && navigator.mediaSession.metadata.title") == "Song 1"
    assert tab.evaluate("first.volume") == pytest.approx(0.1)
    tab.keyboard.press("q")
    tab.locator("[aria-current]", has_text="Ahoy").wait_for()
    tab.get_by_label("Move Song 3 with").press("ArrowUp")
    check_access(tab)
    tab.evaluate("first.currentTime = 58")
    tab.locator("#bar").get_by_role("link", name="Song 3").wait_for()
    assert wait_until(lambda: item(title="Song 1").watch_statuses.filter(watched=True), 20)
    tab.reload()
    tab.locator("#bar").get_by_role("link", name="Song 3").wait_for()
    # A real cut would be logged as an error.
    tab.evaluate("() => { window.online = fetch; fetch = () => Promise.reject(new TypeError()) }")
    tab.keyboard.press("n")
    tab.get_by_text("Trying again").wait_for()
    tab.evaluate("() => { fetch = online }")
    until(tab, f"{SOUNDING} && navigator.mediaSession.metadata?.title === 'Song 2'")


def test_choices_carry_over_to_an_episode_whose_bar_spans_it(visit, tab, admin, tmp_path):
    data = clip(sounds=("aac", "aac"), seconds=20, cues=((0, 20_000, "Ahoy"),))
    for name in ("S01E01", "S01E02-E03"):
        media.write_bytes(tmp_path / f"Harbour/Harbour {name}.mkv", data)
        srt = b"1\n00:00:00,000 --> 00:00:20,000\nMoin\n"
        media.write_bytes(tmp_path / f"Harbour/Harbour {name}.de.srt", srt)
    scan(tmp_path, "show")
    link = item(kind="episode", number=1).links.get()
    Segment.objects.create(item=link.item, file=link.file, type="outro", start_ms=0, end_ms=20_000)
    tab.set_viewport_size(PHONE)
    visit(f"/items/{link.item_id}/play")
    until_video(tab, "!v.paused")
    tab.keyboard.press("Space")
    tab.keyboard.press("c")
    tab.locator("#sound").select_option(label="Dutch")
    with tab.expect_response("**/languages"):
        tab.locator("#subtitles").select_option(label="German")
    check_access(tab)
    tab.keyboard.press("s")
    tab.get_by_role("heading", name="Episode 2").wait_for()
    until(tab, f"{SHOWN}.some(cue => cue.text === 'Moin')")
    assert tab.input_value("#sound") == "Dutch"
    assert settings_of(admin).preferred_audio_languages == ("nld",)
    assert link.item.watch_statuses.get().watched
    tab.keyboard.press("n")
    tab.get_by_role("heading", name="Episode 3").wait_for()
    until_video(tab, "Math.round(v.duration) === 10")


ASS = """[Script Info]
ScriptType: v4.00+
[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:00.00,0:01:00.00,Default,,0,0,0,,{{\\fs90\\c&H0000FF&}}{}
"""


def red_pixels(tab):
    shot = np.asarray(Image.open(io.BytesIO(tab.locator("video").screenshot())).convert("RGB"))
    return (shot == (255, 0, 0)).all(axis=2).sum()


def test_forced_ass_is_drawn_in_its_style_and_the_bar_has_previews(visit, tab, tmp_path):
    media.write_bytes(tmp_path / "Clip (2020).mkv", clip())
    (tmp_path / "Clip (2020).en.forced.ass").write_text(ASS.format("Ahoy"))
    (tmp_path / "Clip (2020).ja.ass").write_text(ASS.format("日本語"), encoding="utf-8")
    scan(tmp_path, "movie")
    tab.set_viewport_size({"width": 900, "height": 500})
    visit(f"/items/{item(kind='movie').pk}/play")
    until_video(tab, "!v.paused")
    tab.keyboard.press("k")
    wait_until(lambda: red_pixels(tab) > 100, 30)
    tab.locator("main").press("Tab")
    tab.keyboard.press("Tab")
    assert tab.evaluate("document.activeElement.localName") == "media-time-range"
    tab.locator("media-time-range").hover()
    until(tab, "document.getElementById('preview').naturalWidth")
    tab.keyboard.press("c")
    with tab.expect_response("**/fonts.json"):
        tab.locator("#subtitles").select_option(label="Japanese")
    until(tab, f"{SHOWN}.some(cue => cue.text.includes('日本語'))")
    assert red_pixels(tab) == 0


def test_reload_back_and_an_older_tab_keep_the_newest_position(visit, tab, admin, tmp_path):
    media.write_bytes(tmp_path / "Clip (2020).mkv", clip(sounds=(), seconds=200))
    scan(tmp_path, "movie")
    film = item(kind="movie")

    def stop_at(seconds):
        until_video(tab, "v.currentTime > 0.5")
        tab.locator("video").evaluate(f"v => (v.pause(), v.currentTime = {seconds})")
        wait_until(lambda: tab.title() and position_ms() == seconds * 1000, 20)

    def position_ms():
        return (point := resume_points(admin, [film.pk]).get(film.pk)) and point.position_ms

    visit(f"/items/{film.pk}/play?restart")
    stop_at(100)
    tab.reload()
    until_video(tab, "v.currentTime >= 100")
    stop_at(20)
    tab.get_by_role("link", name="Clip").click()
    tab.locator(".hero").wait_for()
    tab.go_back()
    until_video(tab, "v.currentTime >= 20 && v.currentTime < 50")
    stop_at(30)
    save_position(admin, film.pk, 120_000)
    tab.keyboard.press("Space")
    until_video(tab, "v.currentTime >= 120")
    assert position_ms() >= 120_000


def test_a_seek_behind_a_slow_report_is_kept(visit, tab, admin, tmp_path):
    media.write_bytes(tmp_path / "Clip (2020).mkv", clip(sounds=(), seconds=200))
    scan(tmp_path, "movie")
    film, held = item(kind="movie"), []
    save_position(admin, film.pk, 100_000)
    tab.route("**/progress", lambda route: held.append(route), times=1)
    visit(f"/items/{film.pk}/play")
    wait_until(lambda: tab.title() and held)
    tab.locator("video").evaluate("v => (v.pause(), v.currentTime = 70)")
    until_video(tab, "!v.seeking")
    tab.wait_for_timeout(500)  # The server dates the first report by its arrival.
    held[0].continue_()
    wait_until(lambda: tab.title() and film.watch_statuses.filter(progress_ms=70_000), 20)


def test_a_cue_track_plays_as_a_file_of_its_own(visit, tab, tmp_path):
    media.write_audio(tmp_path / "Band/Live/all.flac", seconds=9)
    tracks = (f'TRACK 0{n} AUDIO\nTITLE "T{n}"\nINDEX 01 00:0{3 * n - 3}:00\n' for n in (1, 2, 3))
    (tmp_path / "Band/Live/all.cue").write_text(f'FILE "all.flac" WAVE\n{"".join(tracks)}')
    scan(tmp_path, "music")
    visit(f"/items/{(second := item(title='T2')).pk}")
    tab.get_by_role("link", name="Play", exact=True).click()
    tab.locator("#bar").get_by_role("link", name="T3").wait_for()
    assert wait_until(lambda: second.watch_statuses.filter(progress_ms=3000, watched=True), 20)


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


@pytest.fixture
def listening(visit, tab, tmp_path):
    """An album's page, on which a long song plays."""
    media.write_audio(tmp_path / "Music/Locks/01.flac", seconds=120, album="Locks")
    scan(tmp_path / "Music", "music")
    visit(f"/items/{item(kind='album').pk}")
    tab.get_by_role("link", name="Play", exact=True).click()
    until(tab, f"(window.song = {SOUNDING})")


def test_space_pauses_the_music_on_a_page_that_follows_scans(listening, tab):
    tab.locator("main").press("Space")
    assert tab.evaluate("song.paused")


@pytest.mark.parametrize("is_searched", [False, True])
def test_music_goes_on_while_one_looks_at_a_photo(listening, tab, tmp_path, is_searched):
    media.write_picture(tmp_path / "Trip/beach.jpg", size=(900, 600))
    scan(tmp_path / "Trip", "folder")
    if is_searched:
        tab.keyboard.press("/")
        tab.keyboard.type("beach\n")
    else:
        tab.get_by_role("link", name="Favourites").click()
        tab.get_by_role("link", name="Trip").click()
    with tab.expect_popup(timeout=10_000) as opened:
        tab.get_by_role("link", name="beach.jpg").click()
    opened.value.wait_for_function("() => document.images[0]?.naturalWidth === 900")
    assert tab.evaluate("!song.paused")


def test_the_bar_is_as_wide_as_the_reader(listening, visit, tab, tmp_path):
    media.write_cbz(tmp_path / "Comics/Patrol/Patrol 01.cbz")
    scan(tmp_path / "Comics", "comic")
    visit(reverse("read", args=[File.objects.latest("pk").pk]))
    tab.locator("#bar").wait_for()
    assert tab.locator("#bar").bounding_box()["width"] == tab.viewport_size["width"]


def test_a_source_that_fails_is_named_and_asked_only_while_it_should_play(visit, tab, tmp_path):
    song = media.write_audio(tmp_path / "song.mp3", seconds=60).read_bytes()
    with WebStandIn({"/l.m3u": "#EXTINF:-1,Jazz\njazz.mp3", "/jazz.mp3": Answer(b"", 500)}) as web:
        probe.cache.clear()  # Ports come round again.
        run("scan", "--quick", web.url("/l.m3u"))
        with tab.context.new_page() as page:  # Its failed requests are errors on the console.
            visit("/favourites")
            page.goto(tab.url.replace("/favourites", f"/folders/{Line.objects.get().folder_id}"))
            page.get_by_role("link", name="Jazz").click()
            page.get_by_text("its source answered 500. Trying again").wait_for()
            page.get_by_role("button", name="Pause").click()
            page.get_by_text("its source answered 500. Press Play").wait_for()
            web.routes["/jazz.mp3"] = song
            page.get_by_role("button", name="Play", exact=True).click()
            until(page, SOUNDING)


def test_one_tab_is_one_session_through_reloads_and_other_films(visit, tab, admin, tmp_path):
    for title in ("Salt", "Tide"):
        media.write_bytes(tmp_path / f"{title} (2020).mkv", clip(sounds=(), seconds=200))
    directory = scan(tmp_path, "movie")

    def sessions_at(seconds):
        until_video(tab, "v.currentTime > 0.5")
        tab.locator("video").evaluate(f"v => (v.pause(), v.currentTime = {seconds})")
        reported = PlayQueue.objects.filter(progress_ms=seconds * 1000)
        wait_until(lambda: tab.title() and reported.exists(), 20)
        return [session.item.title for session in Snapshot().seen_by(admin)]

    visit(f"/items/{item(title='Salt').pk}/play")
    sessions_at(25)  # The next report waits for this one's reply, which names the queue.
    assert sessions_at(50) == ["Salt"]
    tab.reload()
    assert sessions_at(100) == ["Salt"]
    tab.locator("#sidebar").get_by_role("link", name=directory.library.name).click()
    tab.get_by_role("link", name="Tide").click()
    tab.get_by_role("link", name="Play", exact=True).click()
    assert sessions_at(150) == ["Tide"]
    assert resume_points(admin, [salt := item(title="Salt").pk])[salt].position_ms == 100_000


@pytest.fixture
def album_page(visit, tab, tmp_path):
    """A tab that plays the first of three songs. Its failed requests are no errors."""
    for n in (1, 2, 3):
        media.write_audio(tmp_path / f"Locks/0{n}.flac", seconds=120, title=f"Song {n}", album="L")
    scan(tmp_path, "music")
    visit(f"/items/{item(kind='album').pk}")
    page = tab.context.new_page()
    page.clock.install()
    page.goto(tab.url)
    page.get_by_role("link", name="Play", exact=True).click()
    until(page, SOUNDING)
    return page


def until_song(page, title):
    until(page, f"{SOUNDING} && navigator.mediaSession.metadata?.title === '{title}'")


def test_a_song_that_was_deleted_is_passed_over(album_page, tmp_path):
    (tmp_path / "Locks/02.flac").unlink()
    scan(tmp_path, "music")
    album_page.keyboard.press("n")
    until_song(album_page, "Song 3")


def test_a_song_whose_folder_was_just_renamed_waits_for_the_scan(album_page, tmp_path):
    (tmp_path / "Locks").rename(tmp_path / "Weirs")
    album_page.clock.pause_at(time.time() + 60)  # No retry before the scan.
    album_page.keyboard.press("n")
    album_page.get_by_text("no longer there. Trying again").wait_for()
    scan(tmp_path, "music")
    album_page.clock.resume()
    until_song(album_page, "Song 2")


def test_an_older_tab_saves_its_position_after_a_new_sign_in(server, visit, tab, admin, tmp_path):
    media.write_bytes(tmp_path / "Clip (2020).mkv", clip(sounds=(), seconds=200))
    scan(tmp_path, "movie")
    film = item(kind="movie")
    visit("/favourites")
    older = tab.context.new_page()  # Its reports are refused while nobody is signed in.
    older.goto(f"{server.url}/items/{film.pk}/play")
    until_video(older, "!v.paused")
    older.keyboard.press("k")
    tab.get_by_role("button", name="Sign out").click()
    tab.get_by_label("Name").fill("admin")
    tab.get_by_label("Password").fill("admin's password")
    tab.get_by_role("button", name="Sign in").click()
    tab.get_by_role("heading", name="Home").wait_for()
    older.locator("video").evaluate("v => (v.currentTime = 100)")
    wait_until(lambda: older.title() and resume_points(admin, [film.pk]), 30)
    assert resume_points(admin, [film.pk])[film.pk].position_ms == 100_000


def test_an_older_tab_drops_its_queue_once_another_user_has_signed_in(listening, server, tab, user):
    name = settings.SESSION_COOKIE_NAME
    value = Visitor(user).client.cookies[name].value
    tab.context.add_cookies([{"name": name, "value": value, "url": server.url}])
    tab.get_by_role("link", name="Favourites").click()
    tab.get_by_role("heading", name="Favourites", exact=True).wait_for()
    assert tab.locator("#bar").is_hidden()


@pytest.mark.parametrize("listed", ["podcast", "search"])
def test_sound_in_a_list_plays_without_leaving_the_list(visit, tab, tmp_path, listed):
    sound = media.write_audio(tmp_path / "memo.mp3", seconds=60).read_bytes()
    if listed == "podcast":
        with WebStandIn({"/feed": feeds.rss(feeds.item(1)), "/1.mp3": sound}) as web:
            run("podcast", "add", web.url("/feed"))
            run_jobs("podcast_download")
        path, name = f"/items/{item(kind='podcast').pk}", "Play"
    else:
        scan(tmp_path, "folder")
        path, name = "/search?q=memo", "memo.mp3"
    visit(path)
    tab.locator("main .rows").get_by_role("link", name=name).click()
    until(tab, SOUNDING)
    assert tab.url.endswith(path)
