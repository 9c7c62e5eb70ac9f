"""The Ister player's requests, from its queue to its URLs, replayed with its player: mpv."""

import subprocess

import av
import numpy as np
import pytest

from ister.catalog.models import Item, ItemFile
from ister.streaming.hls.encoders import Encoders
from ister.streaming.hls.tasks import Track
from tests.streaming.hls.clips import RATE, clip, number_in
from tests.support.media import write_bytes
from tests.support.media.recordings import set_chapters
from tests.support.mpv import mpv, needs_mpv

pytestmark = needs_mpv
FILES = """mediaFile { id durationInMilliseconds directory { node { url } }
    mediaFileStreams { id codecName codecType language } }
    """
RESUMED = "watchStatus { progressInMilliseconds watched }"
QUEUE = f"""{{ id currentItemId playQueueItems {{ id movie {{ {FILES} {RESUMED} }}
    track {{ {FILES} }} chapter {{ {FILES} {RESUMED} }} }} }}"""
SHEET = 'FILE "all.flac" WAVE\n' + "".join(
    f'TRACK 0{n + 1} AUDIO\nTITLE "T{n}"\nINDEX 01 00:{12 * n:02}:00\n' for n in range(3)
)


class App:
    def __init__(self, served, user):
        self.api, self.token = served.server.as_user(user), served.token

    def queue(self, kind):
        source = f"sourceType: {kind.upper()}, sourceId: {Item.objects.get(kind=kind).pk}"
        reply = self.api.graphql(f"mutation {{ createPlayQueue(input: {{{source}}}) {QUEUE} }}")
        return reply["createPlayQueue"]

    def report(self, queue, entry, player):
        position = f"progressInMilliseconds: {round(player['time-pos'] * 1000)}"
        given = f"id: {queue['id']}, playQueueItemId: {entry['id']}, {position}"
        self.api.graphql(f"mutation {{ updatePlayQueue({given}) {{ id }} }}")

    def address(self, file, name, query=""):
        node = file["directory"]["node"]["url"]
        return f"{node}/hls/{file['id']}/{name}?{query}token={self.token}"

    def master(self, item, direct="true", transcode="true"):
        query = f"direct={direct}&transcode={transcode}&subtitleFormat=SRT&"
        return self.address(item["mediaFile"][0], "master.m3u8", query)

    def add_subtitles(self, player, item):
        [file] = item["mediaFile"]
        player["sub-delay"] = -1.48
        for stream in file["mediaFileStreams"]:
            if stream["codecType"].endswith("SUBTITLE") and stream["codecName"] == "subrip":
                url = self.address(file, f"sub_{stream['id']}.srt")
                player.command("sub-add", url, "auto", "Subtitle", stream["language"] or "und")


@pytest.fixture
def made(monkeypatch):
    """The label of each rendition for which a process was started."""
    labels, start = set(), Encoders._start

    def noting(self, job, *rest):
        if isinstance(job.task, Track):
            labels.add(job.task.label)
        return start(self, job, *rest)

    monkeypatch.setattr(Encoders, "_start", noting)
    return labels


def second_shown(player, tmp_path):
    player.command("screenshot-to-file", str(tmp_path / "frame.png"), "video")
    with av.open(tmp_path / "frame.png") as picture:
        return pytest.approx(number_in(next(picture.decode())) / RATE, abs=0.25)


def write_film(tmp_path, subtitles):
    """The first subtitle is in the file, and the others are beside it."""
    cues = ((5000, 9000, "Text 0"),) if subtitles else ()
    write_bytes(tmp_path / "Film.mkv", clip(sounds=("aac", "mp2"), seconds=24, cues=cues))
    for number, language in enumerate(("fr", "nl")[: max(subtitles - 1, 0)], 1):
        text = f"1\n00:00:05,000 --> 00:00:09,000\nText {number}\n"
        write_bytes(tmp_path / f"Film.{language}.srt", text.encode())


@pytest.mark.parametrize(
    ("subtitles", "transcode"), [(0, "true"), (1, "true"), (1, "false"), (2, "true"), (3, "true")]
)
def test_direct_play_seeks_resumes_and_switches_without_an_encoder(
    serve, user, tmp_path, made, subtitles, transcode
):
    write_film(tmp_path, subtitles)
    app = App(serve("Film.mkv", "movie"), user)
    film = app.queue("movie")["playQueueItems"][0]["movie"]
    with mpv() as player:
        player.open(app.master(film, transcode=transcode))
        assert (player["duration"], player["seekable"]) == (pytest.approx(24, abs=0.3), True)
        assert second_shown(player, tmp_path) == 0
        for position_s in (19, 8, 1):  # The last two lie before a segment's second keyframe.
            player.seek(position_s)
            assert second_shown(player, tmp_path) == position_s

        # As with a real film, the buffer ends before the film does. Once mpv 0.35 has read to the
        # end, a change of track now and then leaves it waiting for data that it never asks for.
        player["cache-secs"] = 8
        player.open(app.master(film, transcode=transcode), start_s=6)
        assert second_shown(player, tmp_path) == 6
        app.add_subtitles(player, film)
        texts = player.tracks("sub")
        assert len(texts) == subtitles
        for number, track in enumerate(texts):
            player["sid"] = track["id"]
            # Where the cue has just begun, and where it has just ended.
            for position_s, text in ((5.3, f"Text {number}"), (9.3, "")):
                player.seek(position_s)
                assert (player["sub-text"] or "") == text

        _, second = player.tracks("audio")
        player["aid"] = second["id"]
        since_s = player["time-pos"]
        player.play_until(lambda: (player["audio-pts"] or 0) > since_s + 0.2)
        assert player["audio-codec-name"] in ("mp2", "mp3")
        assert second_shown(player, tmp_path) == player["time-pos"]
    assert made and all(label.endswith("copy") for label in made), made


@pytest.mark.parametrize("extension", ["mkv", "mp4", "ts"])
def test_a_film_at_23_976_frames_resumes_at_the_start_of_each_segment(
    serve, user, tmp_path, extension
):
    """Matroska rounds these times to milliseconds, and in TS the picture starts after the sound."""
    sources = ("testsrc=size=96x64:rate=24000/1001:duration=40", "sine=duration=40")
    inputs = [word for source in sources for word in ("-f", "lavfi", "-i", source)]
    coding = ["-c:v", "libx264", "-pix_fmt", "yuv420p", "-g", "151", "-sc_threshold", "0"]
    subprocess.run(
        ["ffmpeg", "-v", "error", *inputs, *coding, tmp_path / f"Film.{extension}"], check=True
    )
    app = App(serve(f"Film.{extension}", "movie"), user)
    film = app.queue("movie")["playQueueItems"][0]["movie"]
    with mpv() as player:
        for start_s in (0, 7, 13.5, 20, 26, 32):
            player.open(app.master(film), start_s)
            assert player["time-pos"] == pytest.approx(start_s, abs=0.25)


def test_without_direct_play_an_encode_resumes_and_seeks(serve, user, tmp_path, made):
    write_film(tmp_path, 1)
    app = App(serve("Film.mkv", "movie"), user)
    film = app.queue("movie")["playQueueItems"][0]["movie"]
    with mpv() as player:
        for start_s in (0, 6):
            player.open(app.master(film, direct="false"), start_s)
            assert second_shown(player, tmp_path) == start_s
        for position_s in (19, 1, 12.5):
            player.seek(position_s)
            assert second_shown(player, tmp_path) == position_s
    assert not all(label.endswith("copy") for label in made)


def second_heard(url, start_s, tmp_path):
    """Return where in the whole file playing starts, by its rising pitch, and how long it lasts."""
    path, rate = tmp_path / "heard.raw", 8000
    form = ("--audio-format=s16", "--audio-channels=mono", f"--audio-samplerate={rate}")
    with mpv("--ao=pcm", f"--ao-pcm-file={path}", "--ao-pcm-waveheader=no", *form) as player:
        player.open(url, start_s)
        player.play_until(lambda: player["eof-reached"])
        player.quit()  # Only then is all of the sound in the file.
    samples = np.fromfile(path, "int16")
    pitch = np.abs(np.fft.rfft(samples[:rate], 8 * rate)).argmax() / 8
    return (pitch - 440) / 10 - 0.5, len(samples) / rate


def test_a_cue_track_plays_alone(serve, user, tmp_path):
    write_bytes(tmp_path / "Band/Live/all.flac", clip("flac", None, ("flac",), seconds=36))
    write_bytes(tmp_path / "Band/Live/all.cue", SHEET.encode())
    app = App(serve("Band/Live/all.flac", "music"), user)
    track = app.queue("album")["playQueueItems"][1]["track"]
    assert track["mediaFile"][0]["durationInMilliseconds"] == 12_000
    assert second_heard(app.master(track), 0, tmp_path) == pytest.approx((12, 12), abs=0.6)


def test_a_cue_track_that_no_segment_holds_needs_no_encoder(serve, user, tmp_path, made):
    """FFmpeg cannot write Monkey's Audio, so True Audio stands for it."""
    write_bytes(tmp_path / "Band/Live/all.tta", clip("tta", None, ("tta",), seconds=36))
    write_bytes(tmp_path / "Band/Live/all.cue", SHEET.replace("flac", "tta").encode())
    app = App(serve("Band/Live/all.tta", "music"), user)
    track = app.queue("album")["playQueueItems"][1]["track"]
    assert second_heard(app.master(track), 0, tmp_path) == pytest.approx((12, 12), abs=0.2)
    assert second_heard(app.master(track), 5, tmp_path) == pytest.approx((17, 7), abs=0.2)
    assert not made


@pytest.mark.parametrize(
    ("extension", "options"),
    [("mkv", {}), ("mp4", {"format": "mp4", "start_s": 2}), ("ts", {"format": "mpegts"})],
)
def test_mpv_cuts_out_an_episode_that_starts_midway(
    serve, user, tmp_path, made, extension, options
):
    name = f"Show/Season 1/Show S01E01-E02.{extension}"
    write_bytes(tmp_path / name, clip(seconds=24, **options))
    served = serve(name, "show")
    link = ItemFile.objects.get(item__number=2)
    link.start_ms, link.duration_ms = 7000, 15_000
    link.save()
    file = {
        "id": f"{link.file_id}-{link.item_id}",
        "directory": {"node": {"url": served.server.url}},
    }
    with mpv() as player:
        player.open(App(served, user).master({"mediaFile": [file]}))
        assert (player["duration"], second_shown(player, tmp_path)) == (
            pytest.approx(15, abs=0.3),
            7,
        )
        for position_s in (11, 2):
            player.seek(position_s)
            assert second_shown(player, tmp_path) == 7 + position_s
    assert bool(made) == (extension == "ts")  # In which mpv would land on the next keyframe.


def test_a_chapter_plays_alone_and_resumes(serve, user, tmp_path):
    plain = write_bytes(tmp_path / "plain.m4a", clip("ipod", None, seconds=270, sample_rate=8000))
    book = tmp_path / "Writer/Book/Book.m4b"
    write_with_chapters(plain, book, [(0, "One"), (90, "Two"), (180, "Three")], 270)
    app = App(serve("Writer/Book/Book.m4b", "book"), user)
    queue = app.queue("book")
    entry = queue["playQueueItems"][1]
    with mpv() as player:
        player.open(app.master(entry["chapter"]))
        assert player["duration"] == pytest.approx(90, abs=0.3)
        player.seek(20)
        app.report(queue, entry, player)

    queue = app.queue("book")
    [entry] = (each for each in queue["playQueueItems"] if each["id"] == queue["currentItemId"])
    [status] = entry["chapter"]["watchStatus"]
    heard = second_heard(
        app.master(entry["chapter"]), status["progressInMilliseconds"] / 1000, tmp_path
    )
    assert (heard, status["watched"]) == (pytest.approx((110, 70), abs=0.6), False)


def write_with_chapters(plain, path, chapters, seconds):
    path.parent.mkdir(parents=True)
    with av.open(plain) as source, av.open(path, "w", format="ipod") as book:
        sound = book.add_stream_from_template(source.streams.audio[0])
        set_chapters(book, chapters, seconds)
        for packet in source.demux():
            if packet.size:
                packet.stream = sound
                book.mux(packet)
    plain.unlink()
