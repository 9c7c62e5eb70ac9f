"""Where a sign-in may send its code."""

import re
from dataclasses import dataclass

APP_REDIRECT = "app.ister.player:/oauth2redirect"
# Strict patterns, because a URL parser and a browser can disagree about a URL's host.
# The web player keeps the query of the page on which it was opened.
_QUERY = r"(\?[\w.~!$&'()*+,;=:@/?%-]*)?"
_LOOPBACK = re.compile(
    r"(?P<origin>http://(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?)(?P<path>/[\w./~-]*)?" + _QUERY,
    re.ASCII,
)
_WEB_PLAYER = re.compile(
    r"(?P<origin>https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?)/redirect\.html" + _QUERY, re.ASCII
)


@dataclass(frozen=True, slots=True)
class Receiver:
    site: str | None = None  # None for the player on the user's own device.


def receiver_of(redirect_uri: str) -> Receiver | None:
    """Return who would get the code, or None if no player has such an address."""
    local = _LOOPBACK.fullmatch(redirect_uri)
    if redirect_uri == APP_REDIRECT or (
        local and local["path"] in (None, "/") and "?" not in redirect_uri
    ):
        return Receiver()
    site = local or _WEB_PLAYER.fullmatch(redirect_uri)
    return Receiver(site["origin"]) if site else None
