"""The /hls routes, as a player uses them."""

import re
import shutil
import subprocess

import pytest

from ister.catalog.models import File, Library
from ister.streaming.hls.doctor import CHECKS
from tests.streaming.hls.clips import clip, pictures_of, segments_in, sound_of
from tests.support.catalog import run
from tests.support.media import write_audio, write_bytes
from tests.support.stand_ins import ftp_stand_in


def subtitle_ids(film):
    return list(film.file.streams.filter(type="subtitle").order_by("index").values_list("pk")[:])


def test_every_address_in_the_playlists_answers_with_its_token(film):
    master = film.get("master.m3u8", "&direct=true&transcode=true&subtitleFormat=WEBVTT")
    assert master.headers["Content-Type"] == "application/vnd.apple.mpegurl"
    uris = re.findall(r'stream_[^"\n]+', master.body.decode())
    assert len(uris) == 4 + 6 + 2
    for uri in uris:
        playlist = film.follow(uri)
        assert playlist.endswith(b"#EXT-X-ENDLIST\n")
        segments = segments_in(playlist)
        assert sum(length for length, _ in segments) == pytest.approx(36, abs=0.1)
        assert film.follow(segments[-1][1])


def test_a_sidecar_is_read_in_its_language(serve, tmp_path):
    write_bytes(tmp_path / "Z (1969).mkv", clip())
    cue = "1\n00:00:01,000 --> 00:00:02,000\nΤΕΛΟΣ\n"
    write_bytes(tmp_path / "Z (1969).el.srt", cue.encode("cp1253"))
    film = serve("Z (1969).mkv", "movie")
    [[sidecar]] = subtitle_ids(film)
    assert "ΤΕΛΟΣ" in film.get(f"sub_{sidecar}.srt").body.decode()


def test_subtitles_and_pictures_share_one_timeline(film):
    [embedded], [sidecar] = subtitle_ids(film)
    assert (pytest.approx(2, abs=0.03), 20) in pictures_of(film.get("seg_video_copy_00000.ts").body)
    assert film.get(f"seg_sub_{embedded}_00001.vtt").body.decode() == (
        "WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:0,LOCAL:00:00:00.000\n\n"
        "00:00:30.480 --> 00:00:32.480\nAcross\n\n00:00:34.480 --> 00:00:35.480\nA &amp; B\n\n"
    )
    assert b"Across" in film.get(f"seg_sub_{embedded}_00000.vtt").body
    srt = film.get(f"sub_{embedded}.srt").body
    assert srt.startswith(b"1\n00:00:03,480 --> 00:00:04,480\nFirst <i>one</i>\n\n2\n")
    [(_, uri)] = segments_in(film.get(f"stream_sub_{sidecar}_srt.m3u8").body)
    assert film.follow(uri).decode() == "1\n00:00:06,480 --> 00:00:07,480\nDéjà vu, à côté\n\n"
    assert "Déjà" in film.get(f"seg_sub_{sidecar}_00000.vtt").body.decode()


def test_what_does_not_exist_is_refused_at_once(film):
    [embedded], _ = subtitle_ids(film)
    names = [
        *("seg_video_720p_00009.ts", "seg_video_999p_00000.ts", "seg_audio_0_192k_00000.ts"),
        *("stream_audio_9_copy.m3u8", "sub_999999.srt", f"seg_sub_{embedded}_00002.vtt"),
        *(
            f"bsub_{embedded}.json",
            "outline.json",
            "seg_video_copy_00000.m4s",
            "init_video_copy.mp4",
            "seg_video_copy.m3u8",
            "stream_video_480p_fmp4.m3u8",
            "keep-until",
            "..%2Fsecret",
        ),
    ]
    assert {name: film.get(name).status for name in names} == dict.fromkeys(names, 404)
    assert film.get("master.m3u8", "&direct=perhaps").status == 400
    for query in ("&subtitleFormat=ASS", "&maxBitrate=2M", "&maxHeight=0", "&containers=avi"):
        assert film.get("master.m3u8", query).status == 400


def test_cached_parts_are_only_for_those_who_may_see_the_file(film):
    name = "seg_video_copy_00000.ts"
    assert film.get(name).status == 200
    assert film.server.get(f"/hls/{film.file.pk}/{name}").status == 401
    Library.objects.update(visible_to_all=False)
    assert film.get(name).status == 404


def test_file_that_went_bad_or_away_says_so(serve, tmp_path):
    path = write_bytes(tmp_path / "a.mkv", clip(sounds=()))
    served = serve("a.mkv")
    path.write_bytes(b"not a film" * 100)
    master, segment = served.get("master.m3u8"), served.get("seg_video_720p_00000.ts")
    assert (master.status, segment.status) == (422, 404)
    assert "damaged" in master.json()["detail"]
    path.unlink()
    assert served.get("master.m3u8").status == 404


def test_chapter_is_a_position_in_its_file_and_a_cover_is_no_video(serve, tmp_path):
    write_audio(tmp_path / "a.m4b", seconds=8, cover=True, chapters=[(0, "One"), (6, "Two")])
    book = serve("a.m4b")
    assert b"stream_video" not in book.get("master.m3u8").body
    times, _ = sound_of(book.get("seg_audio_0_copy_00001.ts").body)
    assert times[0] == pytest.approx(6, abs=0.025)


def test_sprite_sheets(serve, samples, tmp_path):
    shutil.copy(samples / "video/subtitles_pgs.mkv", tmp_path)
    film = serve("subtitles_pgs.mkv")
    assert b"stream_sub" not in film.get("master.m3u8").body
    for [stream_id] in subtitle_ids(film):
        [name] = film.get(f"bsub_{stream_id}.json").json()["sheets"]
        assert film.get(name).body.startswith(b"\x89PNG")
        assert film.get(f"bsub_{stream_id}_01.png").status == 404


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not on PATH")
def test_ffmpeg_plays_every_frame_without_complaint(film):
    url = film.server.url + film.path("master.m3u8", "&transcode=false")
    command = ["ffmpeg", "-v", "warning", "-i", url, "-map", "0:v", "-map", "0:a:1"]
    result = subprocess.run(
        [*command, "-fps_mode", "passthrough", "-f", "framecrc", "-"],
        capture_output=True,
        text=True,
    )
    assert len(re.findall("^0,", result.stdout, re.MULTILINE)) == 360
    assert [line for line in result.stderr.splitlines() if "subtitle" not in line] == []


def test_doctor_finds_the_encoders():
    assert ("encoders", "ok") in [(f.subject, f.level) for check in CHECKS for f in check()]


def test_remote_file_plays_from_the_middle(server, user, tmp_path):
    write_bytes(tmp_path / "a.mkv", clip(sounds=()))
    with ftp_stand_in(tmp_path) as url:
        run("scan", url, "--type", "folder", "--quick")
        reply = server.as_user(user).get(f"/hls/{File.objects.get().pk}/seg_video_480p_00003.ts")
    assert [number for _, number in pictures_of(reply.body)] == list(range(120, 140))
