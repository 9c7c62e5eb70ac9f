"""Media, subtitles and pictures over HTTP, with the headers that DLNA players look for."""

import logging
import re

from aiohttp import web
from django.core.exceptions import ObjectDoesNotExist

from dlna import payloads
from dlna.content.tree import Tree
from dlna.threads import PICTURES, SOURCES
from dlna.upnp.brands import Brand
from dlna.upnp.description import SERVER_NAME
from dlna.upnp.objects import Resource
from dlna.upnp.profiles import THUMBNAIL_FEATURES, content_features, mime_type_for, profile_for
from ister.errors import NotFoundError
from ister.media.facts import UnreadableError
from ister.media.formats import Medium
from ister.net.payload import Payload
from ister.net.sender import send

_PATH = re.compile(r"/(media|subtitles|art)/([a-z])([1-9][0-9]{0,17})(?:\.[a-z0-9.]*)?")

_ABSENCES = (LookupError, NotFoundError, FileNotFoundError, NotADirectoryError, UnreadableError)

_Answer = tuple[Payload, dict[str, str]]

logger = logging.getLogger(__name__)


async def serve(
    request: web.BaseRequest, tree: Tree, base_url: str, brand: Brand
) -> web.StreamResponse:
    try:
        payload, headers = await _choose(request, request.path, tree, base_url, brand)
    except (*_ABSENCES, ObjectDoesNotExist) as error:
        raise web.HTTPNotFound from error
    except OSError as error:
        logger.warning("Cannot send %s: %s", request.path, error)
        raise (
            web.HTTPForbidden if isinstance(error, PermissionError) else web.HTTPBadGateway
        ) from error
    return await send(request, payload, {"Server": SERVER_NAME, **headers})


async def _choose(
    request: web.BaseRequest, path: str, tree: Tree, base_url: str, brand: Brand
) -> _Answer:
    if (match := _PATH.fullmatch(path)) is None:
        raise LookupError(path)
    route, prefix, row_id = match[1], match[2], int(match[3])
    if route == "art":
        headers = _dlna_headers(request, Medium.IMAGE, THUMBNAIL_FEATURES)
        return await PICTURES.run(payloads.thumbnail, prefix, row_id), headers
    if route == "subtitles":
        features = content_features(Medium.SUBTITLE, None, True)
        headers = _dlna_headers(request, Medium.SUBTITLE, features)
        return await SOURCES.run(payloads.subtitles, prefix, row_id, brand.subtitle_mime), headers

    entry = tree.find(f"{prefix}{row_id}")
    if entry is None or (resource := entry.resource) is None:
        raise LookupError(path)
    if request.query.get("albumArt") == "true":  # How the Xbox 360 asks for a cover.
        return await _choose(request, entry.details.art_path or "", tree, base_url, brand)
    listed = resource.format
    features = content_features(listed.medium, profile_for(listed, brand), listed.seekable)
    headers = _dlna_headers(request, listed.medium, features)
    headers |= _samsung_headers(request, resource, base_url)
    payload = await SOURCES.run(
        payloads.media,
        prefix,
        row_id,
        mime_type_for(listed, brand),
        own_url=base_url + path,
        part=request.query.get("part"),
    )
    if payload.size is None and brand.assumed_length:
        headers["Content-Length"] = str(brand.assumed_length)
    elif payload.size and not listed.seekable and listed.extension != "m3u8":
        headers["contentFeatures.dlna.org"] = content_features(listed.medium, None, True)
    return payload, headers


def _dlna_headers(request: web.BaseRequest, medium: Medium, features: str) -> dict[str, str]:
    asked = request.headers
    if asked.get("getcontentFeatures.dlna.org", "1") != "1":
        raise web.HTTPBadRequest(text="getcontentFeatures.dlna.org must be 1.")
    if "Range" not in asked and (
        "TimeSeekRange.dlna.org" in asked or "PlaySpeed.dlna.org" in asked
    ):
        raise web.HTTPNotAcceptable(text="Seek with Range.")
    mode = "Streaming" if medium in (Medium.AUDIO, Medium.VIDEO) else "Interactive"
    asked_mode = asked.get("transferMode.dlna.org", "").title()
    # Samsung TVs ask for video as Interactive, so only this mismatch is refused.
    if asked_mode == "Streaming" and medium == Medium.IMAGE:
        raise web.HTTPNotAcceptable(text="A picture cannot be streamed.")
    return {
        "transferMode.dlna.org": asked_mode if asked_mode == "Background" else mode,
        "contentFeatures.dlna.org": features,
        "realTimeInfo.dlna.org": "DLNA.ORG_TLAG=*",
    }


def _samsung_headers(request: web.BaseRequest, resource: Resource, base_url: str) -> dict[str, str]:
    headers = {}
    if "getCaptionInfo.sec" in request.headers and resource.subtitle_paths:
        headers["CaptionInfo.sec"] = base_url + resource.subtitle_paths[0]
    if "getMediaInfo.sec" in request.headers and resource.duration_ms:
        headers["MediaInfo.sec"] = f"SEC_Duration={resource.duration_ms};"
    return headers
