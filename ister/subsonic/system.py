"""The server and the user, and the endpoints for what Ister does not have."""

from functools import partial

from ister.catalog.kinds import ItemKind
from ister.errors import IsterError
from ister.subsonic.calls import Call, Fields, endpoint
from scanning.scans import is_scanning, request_scans

_EXTENSIONS = (
    "apiKeyAuthentication",
    "formPost",
    "getPodcastEpisode",
    "indexBasedQueue",
    "songLyrics",
    "topSongsByArtistId",
    "transcodeOffset",
)
_LACKING = {
    "Ister has no public shares.": "getShares createShare updateShare deleteShare",
    "Ister has no chat.": "getChatMessages addChatMessage",
    "Ister has no jukebox.": "jukeboxControl",
    "Ister has no avatars.": "getAvatar",
    "Ister serves no video to these apps.": "getVideos getVideoInfo getCaptions hls.m3u8",
    "Manage users and passwords in Ister's pages.": (
        "getUsers createUser updateUser deleteUser changePassword"
    ),
    "Radio stations come from playlists in a library. Change those instead.": (
        "createInternetRadioStation updateInternetRadioStation deleteInternetRadioStation"
    ),
    "Use search2 or search3.": "search",
    "Ister lacks this extension.": (
        "findSonicPath getSonicSimilarTracks getTranscodeDecision getTranscodeStream reportPlayback"
    ),
}


def _refuse(message: str, call: Call) -> None:
    raise IsterError(message)


for _message, _names in _LACKING.items():
    endpoint(*_names.split())(partial(_refuse, _message))


@endpoint("ping")
def ping(call: Call) -> None:
    """Signing in is all that it does."""


@endpoint("getOpenSubsonicExtensions")
def extensions(call: Call) -> Fields:
    return {"openSubsonicExtensions": [{"name": name, "versions": [1]} for name in _EXTENSIONS]}


@endpoint("getLicense")
def get_license(call: Call) -> Fields:
    return {"license": {"valid": True}}


@endpoint("tokenInfo")
def token_info(call: Call) -> Fields:
    return {"tokenInfo": {"username": call.user.name}}


@endpoint("getUser")
def get_user(call: Call) -> Fields:
    call.require_own_name()
    user = call.user
    roles = dict.fromkeys(("download", "playlist", "comment", "stream"), True)
    roles |= dict.fromkeys(("admin", "podcast"), user.is_admin)
    roles |= dict.fromkeys(
        ("settings", "upload", "coverArt", "jukebox", "share", "videoConversion"), False
    )
    about = {"username": user.name, "scrobblingEnabled": True}
    about |= {f"{role}Role": has_it for role, has_it in roles.items()}
    return {"user": about | {"folder": list(call.music.library_ids)}}


@endpoint("getScanStatus")
def scan_status(call: Call) -> Fields:
    count = call.music.items().filter(kind=ItemKind.TRACK).count()
    return {"scanStatus": {"scanning": is_scanning(call.music.library_ids), "count": count}}


@endpoint("startScan")
def start_scan(call: Call) -> Fields:
    call.require_admin()
    request_scans(call.music.library_ids)
    return scan_status(call)
