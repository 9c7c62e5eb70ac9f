"""URLs as text: split, resolve and redact them without changing a byte that was not asked for."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

WEB_SCHEMES = frozenset({"http", "https"})
FTP_SCHEMES = frozenset({"ftp", "ftps"})
REMOTE_SCHEMES = WEB_SCHEMES | FTP_SCHEMES
HIDDEN = "***"

_URL = re.compile(
    r"""(?: (?P<scheme> [A-Za-z][A-Za-z0-9+.-]* ) : )?
        (?: //
            # People paste passwords unescaped: after "name:", what is no port is a password.
            (?: (?P<login> [^/?\#]* | [^/?\#:@\[]* : (?!\d*[/?\#]) .*? ) @ (?![^/?\#@]*@) )?
            (?P<host> [^/?\#]* ) )?
        (?P<path> [^?\#]* ) (?P<query> \?[^\#]* )? (?P<fragment> \#.* )?""",
    re.VERBOSE | re.DOTALL,
)
_UNSENDABLE = re.compile(r"[^\x21-\x7e]+")
# IPTV panels put the account in the path: /live/NAME/PASSWORD/1234.ts
_ACCOUNT_IN_PATH = re.compile(r"^(/(?:live|movie|series))/[^/]+/[^/]+(?=/\d+(?:\.\w+)?$)")
_PASSWORD_IN_QUERY = re.compile(r"[?&](?:pass(?:word|wd)?|pwd)=", re.IGNORECASE)


class Url(NamedTuple):
    """The parts of a URL as written. Query and fragment keep their "?" and "#"."""

    scheme: str
    login: str | None
    host: str | None  # with its port
    path: str
    query: str
    fragment: str

    def __str__(self) -> str:
        scheme = f"{self.scheme}:" if self.scheme else ""
        login = "" if self.login is None else f"{self.login}@"
        authority = "" if self.host is None else f"//{login}{self.host}"
        return f"{scheme}{authority}{self.path}{self.query}{self.fragment}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}".lower()

    @property
    def is_web(self) -> bool:
        """Whether it is an http or https URL with a host."""
        return self.scheme.lower() in WEB_SCHEMES and bool(self.host)


def split(url: str) -> Url:
    match = _URL.match(url)
    assert match is not None  # every part is optional
    scheme, login, host, path, query, fragment = match.groups()
    return Url(scheme or "", login, host, path, query or "", fragment or "")


def is_remote(text: str) -> bool:
    """Tell whether this is a URL that the outbound client can fetch."""
    scheme, separator, _ = text[:8].partition("://")
    return bool(separator) and scheme.lower() in REMOTE_SCHEMES


def resolve(base: str, reference: str) -> str:
    """Resolve a reference as RFC 3986 says, but leave an absolute URL exactly as it is.

    `urljoin` drops empty segments and empty queries, which breaks signed URLs.
    """
    target = split(reference)
    if target.scheme:
        return reference
    start = split(base)
    if target.host is not None:
        return str(target._replace(scheme=start.scheme, path=_without_dots(target.path)))
    if not target.path:
        return str(start._replace(query=target.query or start.query, fragment=target.fragment))
    path = target.path
    if not path.startswith("/"):
        path = f"{start.path.rpartition('/')[0]}/{path}"
    return str(Url(*start[:3], _without_dots(path), target.query, target.fragment))


def _without_dots(path: str) -> str:
    if "/." not in path:
        return path
    segments = path.split("/")[1:]
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)


def name_of(url: str) -> str:
    """Return the decoded last segment of the path: "" when it ends in a slash."""
    return unquote(split(url).path.rpartition("/")[2])


def holds_account(url: str) -> bool:
    """Tell whether the URL gives away a password, and not just a signature for one resource."""
    parts = split(url)
    return bool(
        parts.login or _ACCOUNT_IN_PATH.match(parts.path) or _PASSWORD_IN_QUERY.search(parts.query)
    )


def redact(url: str) -> str:
    """Return a URL that is safe to show: no login, and no query value, as any may be a token.

    Anything that is not a URL, such as a local path, comes back as it is.
    """
    parts = split(url)
    if parts.host is None:
        return url
    pairs = (pair.partition("=") for pair in parts.query[1:].split("&") if pair)
    query = "&".join(f"{key}={HIDDEN}" if value.strip("=") else HIDDEN for key, _, value in pairs)
    path = _ACCOUNT_IN_PATH.sub(rf"\1/{HIDDEN}/{HIDDEN}", parts.path)
    return str(Url(parts.scheme, None, parts.host, path, query and f"?{query}", ""))


def escape_unsendable(text: str) -> str:
    """Percent-encode only what no request line may hold: spaces, controls and non-ASCII."""
    return _UNSENDABLE.sub(lambda match: quote(match[0], errors="surrogateescape"), text)
