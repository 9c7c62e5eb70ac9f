"""Playlists, segments and subtitles under /hls/."""

from dataclasses import replace
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import path

from ister.accounts.addresses import base_url
from ister.accounts.visibility import scope_of
from ister.catalog.queries.stretches import find_media
from ister.errors import IsterError, NotFoundError
from ister.media.facts import UnreadableError
from ister.media.formats import extension_of
from ister.net.payload import Payload
from ister.net.responses import PayloadResponse
from ister.rest import UserRequest, route
from ister.streaming.clients import client_of, listed
from ister.streaming.hls.outline import SEGMENT_EXTENSIONS, TS
from ister.streaming.hls.parts import CONTENT_TYPES
from ister.streaming.hls.service import parts_of
from ister.streaming.hls.timeline import WHOLE
from ister.streaming.hls.variants import MPV_AGENTS, Wishes, usual_containers

_SWITCH = {"true": True, "1": True, "false": False, "0": False}
_SUBTITLE_FORMATS = ("webvtt", "srt")
# Always revalidated, because a part keeps its URL when the file is replaced.
_HEADERS = {"Cache-Control": "private, no-cache"}


@route()
def part(request: UserRequest, file_id: str, name: str) -> HttpResponse:
    file, stretch = find_media(scope_of(request.user), file_id)
    token = request.GET.get("token")
    parts = parts_of(
        file,
        stretch,
        viewer=f"{request.user.pk} {token or ''}",
        wishes=_wishes(request),
        query=f"?{urlencode({'token': token}, safe=':')}" if token else "",
    )
    try:
        is_mpv = request.headers.get("User-Agent", "").startswith(MPV_AGENTS)
        if name == "master.m3u8" and is_mpv and parts.plays_best_as_file():
            whole = f"mediaFile/{file.pk}/download{parts.query}"
            if parts.span == WHOLE:
                return HttpResponseRedirect(f"../../{whole}")
            listed = parts.edit_list(f"{base_url(request)}/{whole}")
            return HttpResponse(listed, content_type="text/plain", headers=_HEADERS)
        made = parts.get(name)
    except UnreadableError as error:
        if name.startswith("seg_"):
            # Players stop asking for a segment only on 404.
            raise NotFoundError(str(error)) from error
        raise
    content_type = CONTENT_TYPES[extension_of(name)]
    if isinstance(made, bytes):
        return HttpResponse(made, content_type=content_type, headers=_HEADERS)
    # No ETag: it would come from the mtime, which the cache updates on every use.
    payload = replace(Payload.of_file(made.open("rb"), content_type), etag=None)
    return PayloadResponse(payload, _HEADERS)


def _wishes(request: HttpRequest) -> Wishes:
    subtitle_format = (request.GET.get("subtitleFormat") or "webvtt").lower()
    if subtitle_format not in _SUBTITLE_FORMATS:
        raise IsterError("subtitleFormat must be WEBVTT or SRT.")
    containers = listed(request.GET, "containers")
    if containers is None:
        containers = usual_containers(request.headers.get("User-Agent", ""), subtitle_format)
    elif not set(containers) <= set(SEGMENT_EXTENSIONS):
        raise IsterError(f"containers may name only {', '.join(SEGMENT_EXTENSIONS)}.")
    direct, transcode = _switch(request, "direct"), _switch(request, "transcode")
    return Wishes(
        direct,
        transcode,
        subtitle_format,
        client_of(request.GET),
        (TS, *containers),
        request.GET.get("burn") or None,
    )


def _switch(request: HttpRequest, name: str) -> bool:
    try:
        return _SWITCH[(request.GET.get(name) or "true").lower()]
    except KeyError:
        raise IsterError(f"{name} must be true or false.") from None


urlpatterns = [path("hls/<file_id>/<name>", part)]
