"""Playlists, streams and files at HTTP URLs, from the scan to the bytes."""

import itertools
import threading

import pytest

from ister.catalog.models import File, Library, Line
from ister.catalog.sources import source_of
from ister.net.errors import RefusedError
from scanning.playlists import tree
from scanning.playlists.loading import concurrency
from scanning.playlists.playback import payload_of, subtitle_payload_of
from tests.sources.browsing import content, line_ids, outline, scan
from tests.support.catalog import files, run, run_jobs
from tests.support.stand_ins import PUBLIC_HOST, Answer, WebStandIn, pretend_public, redirect

pytestmark = pytest.mark.django_db

DATA = bytes(range(256)) * 100
MANIFEST = '#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI="k.key"\n#EXTINF:4,\n../1.ts?sig=a%2fb\n'
OWN = "http://tv/line.m3u8"


def play(title, part=None):
    return payload_of(Line.objects.get(title=title), own_url=OWN, part=part)


def test_nesting_cycles_and_hls_with_each_list_fetched_once(web):
    web.routes |= {
        "/top.m3u": "#EXTINF:-1,News\nn/news.m3u8\nradio.pls\n#EXTINF:-1,Live\nlive.m3u8\nA.MP3",
        "/n/news.m3u8": "#EXTM3U\n../top.m3u\n../radio.pls\nclip.mp4\nclip.mp4\npage.html",
        "/radio.pls": "[playlist]\nFile1=fm98.5\nTitle1=Jazz",
        "/live.m3u8": MANIFEST,
    }
    scan(web.url("/top.m3u"))
    radio = {"radio": ["Jazz"]}
    assert outline() == [
        {"top": [{"News": [radio, "clip.mp4", "page.html"]}, radio, "Live", "A.mp3"]}
    ]
    assert sorted(seen.path for seen in web.seen) == sorted(web.routes)
    types = dict(Line.objects.values_list("title", "mime_type"))
    assert (types["Jazz"], types["Live"]) == ("audio/mpeg", "video/mpegurl")


def test_relative_names_as_people_write_them(web):
    web.routes["/a/l.m3u"] = "Intro: Dawn.mp3\n..\\b\\c.mp3?s=\\\nC:\\d.mp3\nrtsp://h/e.mp3"
    scan(web.url("/a/l.m3u"))
    targets = Line.objects.order_by("position").values_list("target", flat=True)
    assert list(targets) == [web.url("/a/Intro: Dawn.mp3"), web.url("/b/c.mp3?s=\\")]


def test_nesting_ends_at_its_limit(web):
    web.routes["*"] = lambda seen: f"#EXTM3U\n{int(seen.path[1:-4]) + 1}.m3u\n{seen.path}.mp3"
    scan(web.url("/0.m3u"))
    assert Line.objects.count() == 1 + 8
    assert "at most 8 deep" in files()["0.m3u"]["reason"]


def test_lists_that_multiply_stop_at_the_entry_limit(web, monkeypatch):
    monkeypatch.setattr(tree, "MAX_ENTRIES", 60)
    web.routes["*"] = "#EXTM3U\na/x.m3u\nb/x.m3u\nc/x.m3u\nsong.mp3"
    scan(web.url("/x.m3u"))
    assert Line.objects.count() == 15
    assert "may lead to at most" in files()["x.m3u"]["reason"]


def test_refresh_matches_lines_by_target(web):
    web.routes["/l.m3u"] = "a.mp3\nb.mp3\nc.mp3"
    scan(web.url("/l.m3u"))
    before, revision = line_ids(), Library.objects.get().revision
    scan()
    assert Library.objects.get().revision == revision
    web.routes["/l.m3u"] = "new.mp3\n#EXTINF:1,Renamed\nc.mp3\na.mp3"
    scan()
    assert outline() == [{"l": ["new.mp3", "Renamed", "a.mp3"]}]
    after = line_ids()
    assert (after["Renamed"], after["a.mp3"]) == (before["c.mp3"], before["a.mp3"])
    assert after["new.mp3"] > max(before.values())


FAILURES = {
    "status": ("/get.php", Answer(status=503), "503"),
    "error page in a nested list": ("/in.m3u", "<html>Sorry</html>", "web page"),
    "empty reply": ("/get.php", "", "empty reply"),
    "cut short": ("/get.php", Answer([b"#EXTM3U\n"], headers={"Content-Length": "99"}), "missing"),
}


@pytest.mark.parametrize(("path", "answer", "cause"), FAILURES.values(), ids=FAILURES)
def test_failing_source_keeps_its_entries_and_hides_its_secrets(web, path, answer, cause):
    good = {"/get.php": "#EXTM3U\nin.m3u?key=s3cret\na.mp3", "/in.m3u": "b.mp3"}
    web.routes |= good
    scan(web.url("/get.php?password=s3cret", login="anna:s3cret"))
    before = line_ids()
    web.routes[path] = answer
    shown = run("scan", "--json") + run("files", "--json") + run("library", "list")
    assert line_ids() == before and len(before) == 2
    assert cause in files()["get.php.m3u"]["reason"]
    assert "s3cret" not in shown
    web.routes |= good
    assert '"problems": []' in run("scan", "--json")
    assert (files()["get.php.m3u"]["state"], File.objects.get().directory.error) == ("ok", "")


def test_source_that_never_worked_shows_its_error_until_it_does(web):
    assert "404" in run("scan", web.url("/l.m3u"), "--json")
    web.routes["/l.m3u"] = "a.mp3"
    assert '"problems": []' in run("scan", "--json")


def test_remote_list_names_no_local_file(web, tmp_path):
    (tmp_path / "a.mp3").write_bytes(DATA)
    web.routes["/l.m3u"] = f"#EXTM3U\n{tmp_path}/a.mp3\nfile://{tmp_path}/a.mp3"
    scan(tmp_path, web.url("/l.m3u"))
    assert list(Line.objects.values_list("target", "file")) == [
        (web.url(f"{tmp_path}/a.mp3"), None)
    ]


def test_public_list_reaches_nothing_private(web, monkeypatch):
    pretend_public(monkeypatch)
    entries = f"#DLNA-SUBTITLE:{web.url('/s.srt')}\n{web.url('/a.mp4')}\n{web.url('/in.m3u')}"
    with WebStandIn({"/l.m3u": entries}, host=PUBLIC_HOST) as public:
        scan(public.url("/l.m3u"))
    run_jobs("sizes")
    with pytest.raises(RefusedError):
        play("a.mp4")
    with pytest.raises(RefusedError):
        subtitle_payload_of(Line.objects.get())
    assert web.seen == []


def test_long_channel_list_is_only_sampled(web):
    web.routes |= {"/l.m3u": "\n".join(f"{n}.m3u8" for n in range(1000)), "*": MANIFEST}
    web.routes["/0.m3u8"] = Answer(status=503)
    scan(web.url("/l.m3u"))
    assert (Line.objects.filter(is_hls=True).count(), len(web.seen)) == (1000, 21)


def test_nested_lists_are_fetched_side_by_side(web):
    web.routes["/l.m3u"] = "\n".join(f"{n}.m3u" for n in range(6))
    together = threading.Barrier(6, timeout=10)
    web.routes["*"] = lambda seen: f"{together.wait()}.mp3"
    scan(web.url("/l.m3u"))
    assert Line.objects.count() == 6
    assert [concurrency(n) for n in (0, 1, 2, 200, 9999)] == [1, 1, 3, 20, 20]


def test_sizes_come_after_the_scan_and_survive_a_refresh(web):
    no_head = Answer(DATA, headers={"Content-Type": "video/mp2t"})
    web.routes |= {
        "/l.m3u": "a.mp4\n17\ndead.mp4",
        "/a.mp4": DATA,
        "/17": lambda seen: Answer(status=405) if seen.method == "HEAD" else no_head,
    }
    run("scan", web.url("/l.m3u"))
    assert len(web.seen) == 1
    run_jobs("sizes")
    scan()
    run_jobs("sizes")
    assert list(Line.objects.order_by("position").values_list("size", "mime_type")) == [
        (len(DATA), "video/mp4"),
        (len(DATA), "video/mp2t"),
        (None, "video/mp4"),
    ]
    assert web.count("/a.mp4") == 1


def test_line_is_proxied_with_its_range_and_subtitle(web):
    web.routes |= {
        "/l.m3u": "#DLNA-SUBTITLE:a.vtt\na.mp4|User-Agent=Box",
        "/a.mp4": DATA,
        "/a.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n",
    }
    scan(web.url("/l.m3u"))
    assert content(play("a.mp4"), 1000, 1010) == DATA[1000:1010]
    assert web.seen[-1].headers["range"] == "bytes=1000-1009"
    assert b"00:00:01,000" in content(subtitle_payload_of(Line.objects.get()))
    web.routes["/a.mp4"] = b"replaced"
    with pytest.raises(OSError, match="changed"):
        content(play("a.mp4"))
    assert content(play("a.mp4")) == b"replaced"


def test_manifest_is_fetched_again_and_made_absolute(web):
    web.routes |= {"/tv.m3u8": redirect("/edge/a/m.m3u8"), "/edge/a/m.m3u8": "#EXT-X-VERSION:3"}
    scan(web.url("/tv.m3u8"))
    assert outline() == ["tv"]
    web.routes["/edge/a/m.m3u8"] = MANIFEST
    expected = MANIFEST.replace("k.key", web.url("/edge/a/k.key")).replace("..", web.url("/edge"))
    assert content(play("tv")).decode() == expected


def test_url_may_turn_from_list_to_stream_and_back(web):
    for text, expected in [("a.mp3", [{"tv": ["a.mp3"]}]), (MANIFEST, ["tv"])] * 2:
        web.routes["/tv.m3u8"] = text
        scan(web.url("/tv.m3u8"))
        assert outline() == expected


def test_manifest_never_shows_a_password(web):
    web.routes |= {"/a/tv.m3u8": MANIFEST, "/1.ts?sig=a%2fb": DATA}
    scan(web.url("/a/tv.m3u8", login="anna:s3cret"))
    manifest = content(play("tv")).decode()
    part = manifest.split()[-1].removeprefix(f"{OWN}?part=")
    assert "s3cret" not in manifest and part.endswith(".ts")
    assert content(play("tv", part)) == DATA
    assert "authorization" in web.seen[-1].headers
    with pytest.raises(FileNotFoundError):
        play("tv", part[4:])


def test_direct_url_is_a_file(web):
    web.routes["/My%20Film.mp4"] = DATA
    scan(web.url("/My%20Film.mp4?sig=1"))
    assert files()["My Film.mp4"]["size"] == len(DATA)
    assert content(source_of(File.objects.get()).payload(), 5, 50) == DATA[5:50]


@pytest.mark.parametrize(("path", "title"), [("/jazz", "jazz"), ("/jazz.aac", "jazz.aac")])
def test_direct_live_stream_is_one_line(web, path, title):
    web.routes[path] = lambda _: Answer(itertools.repeat(DATA), 200, {"Content-Type": "audio/aac"})
    scan(web.url(path))
    assert outline() == [title]
    payload = play(title)
    assert (payload.size, payload.content_type) == (None, "audio/aac")
    assert next(iter(payload.chunks(0, None)))[:9] == DATA[:9]


@pytest.mark.parametrize("name", ["gone.mp3", "gone.m3u8", "page.m3u8", "later.mp3"])
def test_a_line_that_fails_does_not_tell_its_url(server, user, web, name):
    web.routes |= {"/l.m3u": f"#EXTINF:-1,Radio\nkey123/{name}", f"/key123/{name}": MANIFEST}
    scan(web.url("/l.m3u"))
    if name == "later.mp3":  # Its size is remembered, so only the transfer fails.
        play("Radio")
    web.routes[f"/key123/{name}"] = "<html>" if name == "page.m3u8" else Answer(b"", 403)
    reply = server.as_user(user).get(f"/playlistLine/{Line.objects.get().pk}/download")
    assert reply.status >= 500
    assert b"key123" not in reply.body and b"127.0.0.1" not in reply.body
