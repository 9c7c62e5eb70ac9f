"""Sound, covers and lyrics."""

from django.http import HttpResponse

from ister.catalog.identity import title_key
from ister.catalog.kinds import ItemKind
from ister.catalog.models import File
from ister.catalog.queries import music
from ister.catalog.queries.stretches import Stretch, first_files
from ister.catalog.search.query import search
from ister.catalog.sources import source_of
from ister.errors import IsterError, NotFoundError
from ister.media.formats import extension_of
from ister.playback.media import is_cut_out
from ister.playback.podcast_downloads import request_download
from ister.streaming.audio import transcode
from ister.streaming.audio_formats import AUDIO_FORMATS
from ister.streaming.decision import Audio, Client, Media, Method, decide
from ister.streaming.extract import AS_IT_IS, Bounds
from ister.streaming.lyrics import lyrics_of
from ister.streaming.pictures import image_payload
from ister.streaming.responses import media_response
from ister.streaming.stretch_files import stretch_file, stretch_path
from ister.subsonic.calls import Call, Fields, endpoint
from ister.subsonic.entries import kbps_of, sound_of
from ister.subsonic.ids import picture_named, song_named
from ister.subsonic.replies import fields

MAX_COVER_SIZE = 2048
_USUAL_FORMAT = "mp3"  # The one that every app plays.
_FORMATS = {name: name for name in AUDIO_FORMATS} | {"ogg": "opus", "oga": "opus", "m4a": "aac"}


@endpoint("download")
def download(call: Call) -> HttpResponse:
    return _original(call, *_file_named(call), as_attachment=True)


@endpoint("stream")
def stream(call: Call) -> HttpResponse:
    file, stretch = _file_named(call)
    wanted = (call.text("format") or "").lower()
    max_kbps, offset_s = call.number("maxBitRate", 0), call.number("timeOffset", 0)
    suffix = extension_of(stretch_path(file, stretch) if stretch else file.path)
    sound = sound_of(file.facts)
    media = Media(suffix, kbps_of(file, sound) * 1000, None, Audio(sound.codec, 2, copyable=False))
    # A format that Ister cannot make is only a wish.
    client = Client([wanted] if wanted in _FORMATS else None, max_bit_rate=max_kbps * 1000 or None)
    if wanted == "raw" or (not offset_s and decide(media, client) is Method.FILE):
        return _original(call, file, stretch, as_attachment=False)
    payload = transcode(
        file,
        _FORMATS.get(wanted, _USUAL_FORMAT),
        max_kbps=max_kbps or None,
        offset_ms=offset_s * 1000,
        start_ms=stretch.start_ms if stretch else 0,
        duration_ms=stretch.length_ms if stretch else None,
    )
    return media_response(payload)


@endpoint("getCoverArt")
def get_cover_art(call: Call) -> HttpResponse:
    size = min(call.number("size", 0), MAX_COVER_SIZE)
    bounds = Bounds(size, size, jpeg=True) if size else AS_IT_IS
    return media_response(image_payload(picture_named(call, call.required("id")), bounds))


@endpoint("getLyricsBySongId")
def get_lyrics_by_song_id(call: Call) -> Fields:
    song = song_named(call, call.required("id"))
    found = [
        {
            "lang": "und",
            "synced": lyrics.is_synced,
            "displayTitle": song.title,
            "line": [fields(start=line.start_ms, value=line.text) for line in lyrics.lines],
        }
        for lyrics in lyrics_of(call.scope, [song.pk]).values()
    ]
    return {"lyricsList": {"structuredLyrics": found}}


@endpoint("getLyrics")
def get_lyrics(call: Call) -> Fields:
    title, artist = call.text("title") or "", call.text("artist") or ""
    candidates = search(f"{title} {artist}", call.music, kinds=[ItemKind.TRACK])
    tracks = [track for track in candidates if title_key(track.title) == title_key(title)]
    described = music.described(call.scope, tracks)
    for track in tracks:
        credit = described[track.pk].tagged.artist_credit
        names = [credit or "", *(person.title for person in described[track.pk].artists)]
        is_meant = not artist or title_key(artist) in map(title_key, names)
        if is_meant and (lyrics := lyrics_of(call.scope, [track.pk]).get(track.pk)):
            return {"lyrics": fields(artist=credit, title=track.title, value=lyrics.text)}
    return {"lyrics": {"artist": artist, "title": title, "value": ""}}


def _file_named(call: Call) -> tuple[File, Stretch | None]:
    """Return a song's file, and its stretch if that is less than the file."""
    song = song_named(call, call.required("id"))
    if played := first_files(call.scope, [song.pk]).get(song.pk):
        stretch, file = played
        return file, stretch if is_cut_out(song.kind, stretch) else None
    if song.kind == ItemKind.PODCAST_EPISODE:
        request_download(song.pk)
        raise IsterError("The server is fetching this episode. Try again in a moment.")
    raise NotFoundError("No such song.")


def _original(
    call: Call, file: File, stretch: Stretch | None, *, as_attachment: bool
) -> HttpResponse:
    if stretch is None:
        return media_response(source_of(file).payload(), file.name, as_attachment=as_attachment)
    return media_response(
        *stretch_file(file, stretch, str(call.user.pk)), as_attachment=as_attachment
    )
