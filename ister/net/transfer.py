"""One request on libcurl, pulled by its reader, so a slow reader costs no memory."""

import os
import socket
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import Any
from urllib.parse import unquote_to_bytes

import pycurl

from ister.net import urls
from ister.net.errors import BrokenReplyError, RefusedError, RemoteError, StatusError, TooLargeError

USER_AGENT = "Ister/1.0"
CONNECT_TIMEOUT_S = 15
STALL_TIMEOUT_S = 30.0
MAX_IDLE_POOLS = 32
RECEIVE_BUFFER_BYTES = 256 * 1024

_PROTOCOLS = pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS | pycurl.PROTO_FTP | pycurl.PROTO_FTPS
_FTP_REFUSALS = {
    pycurl.E_LOGIN_DENIED: (401, "the server refused the login"),
    pycurl.E_REMOTE_ACCESS_DENIED: (404, "no such folder, or no permission"),
    pycurl.E_REMOTE_FILE_NOT_FOUND: (404, "no such file, or no permission"),
    pycurl.E_FTP_COULDNT_RETR_FILE: (403, "the server refused to send it"),
    pycurl.E_BAD_DOWNLOAD_RESUME: (416, "the file is shorter than expected"),
}
_NAT64 = IPv6Network("64:ff9b::/96")


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    method: str = "GET"  # for FTP also the listing commands MLSD, LIST and NLST
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    public_only: bool = False
    byte_range: str | None = None
    compressed: bool = False
    max_bytes: int | None = None
    timeout_s: float | None = None
    stall_timeout_s: float = STALL_TIMEOUT_S
    upgrade_to_tls: bool = False  # FTP's AUTH TLS


class NoTlsError(RemoteError):
    """Nothing on that port speaks TLS from the first byte."""


class _Connections:
    """DNS answers and TLS sessions are shared; open connections are lent to one thread at a time.

    libcurl does not support one connection cache in concurrent threads. Requests that must stay
    public have their own caches, since a reused connection skips the address check.
    """

    def __init__(self) -> None:
        self.share = pycurl.CurlShare()
        self.share.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_DNS)
        self.share.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_SSL_SESSION)
        self.idle: dict[bool, deque[pycurl.CurlMulti]] = {
            public_only: deque(maxlen=MAX_IDLE_POOLS) for public_only in (False, True)
        }


@cache
def _connections(process_id: int) -> _Connections:
    # A forked child makes its own, and keeps the parent's: closing those would hang up on it.
    return _Connections()


def _trusted_certificates() -> str:
    import ssl

    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where()


class Transfer:
    """Follows no redirect. `status`, `headers` and `public` are known after the first `read`."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.status = 0
        self.reason = ""
        self.headers: dict[str, str] = {}
        self.public = request.public_only
        self._url = urls.split(request.url)
        self.is_ftp = self._url.scheme.lower() in urls.FTP_SCHEMES
        self._chunks: deque[bytes] = deque()
        self._received_bytes = 0
        self._header_lines = 0
        self._finished = False
        self._failure: RemoteError | None = None
        self._refused_address = False
        self._connections = _connections(os.getpid())
        self._curl = pycurl.Curl()
        try:
            for option, value in self._options().items():
                self._curl.setopt(option, value)
        except (ValueError, pycurl.error):
            raise RefusedError(self.explain("not a valid request")) from None
        try:
            self._multi = self._connections.idle[request.public_only].pop()
        except IndexError:
            self._multi = pycurl.CurlMulti()
        self._multi.add_handle(self._curl)

    def read(self) -> bytes:
        """Return the next piece of the body, or nothing at its end."""
        progress, quiet_since = -1.0, 0.0
        while not self._chunks and not self._finished:
            self._advance()
            if self._chunks or self._finished:
                break
            now = time.monotonic()
            moved = self._header_lines + self._curl.getinfo(pycurl.SIZE_UPLOAD_T)
            if moved != progress:
                progress, quiet_since = moved, now
            patience_s = quiet_since + self.request.stall_timeout_s - now
            if patience_s <= 0:
                raise RemoteError(self.explain(f"silent for {self.request.stall_timeout_s:g} s"))
            self._wait(patience_s)
        if self._chunks:
            data = b"".join(self._chunks)
            self._chunks.clear()
            return data
        if self._failure:
            raise self._failure
        return b""

    def close(self) -> None:
        if self._curl.closed:
            return
        self._finished = True
        self._multi.remove_handle(self._curl)
        self._curl.close()
        self._connections.idle[self.request.public_only].append(self._multi)

    def explain(self, problem: str) -> str:
        return f"{urls.redact(self.request.url)}: {problem}"

    def _options(self) -> dict[int, Any]:
        request, url = self.request, self._url
        target = urls.escape_unsendable(url.path + url.query)
        headers = {"Expect": "", **request.headers}
        if any("\n" in text or "\r" in text for pair in headers.items() for text in pair):
            raise ValueError("line break in a header")
        options: dict[int, Any] = {
            pycurl.URL: f"{url.scheme}://{url.host}{target}".encode(),
            pycurl.PROTOCOLS: _PROTOCOLS,
            pycurl.PROXY: "",  # behind a proxy, the address rules would see only the proxy
            pycurl.SHARE: self._connections.share,
            pycurl.NOSIGNAL: True,
            pycurl.USERAGENT: USER_AGENT,
            pycurl.CONNECTTIMEOUT: CONNECT_TIMEOUT_S,
            pycurl.BUFFERSIZE: RECEIVE_BUFFER_BYTES,
            pycurl.HTTPHEADER: [f"{name}: {value}".encode() for name, value in headers.items()],
            pycurl.HTTP200ALIASES: ["ICY 200"],  # old radio servers
            pycurl.FTP_FILEMETHOD: pycurl.FTPMETHOD_SINGLECWD,
            pycurl.HEADERFUNCTION: self._take_header,
            pycurl.WRITEFUNCTION: self._take_body,
            pycurl.PREREQFUNCTION: self._note_peer,
        }
        if url.login is not None:
            name, _, password = url.login.partition(":")
            options[pycurl.USERNAME] = unquote_to_bytes(name)
            options[pycurl.PASSWORD] = unquote_to_bytes(password)
        if url.scheme.lower() in ("https", "ftps") or request.upgrade_to_tls:
            options[pycurl.CAINFO] = _trusted_certificates()
        if request.upgrade_to_tls:
            options[pycurl.USE_SSL] = pycurl.USESSL_ALL
        if request.public_only:
            options[pycurl.OPENSOCKETFUNCTION] = self._open_public_socket
        if request.timeout_s is not None:
            options[pycurl.TIMEOUT_MS] = max(1, int(request.timeout_s * 1000))
        if request.byte_range:
            options[pycurl.RANGE] = request.byte_range
        if request.compressed:
            options[pycurl.ACCEPT_ENCODING] = ""
        if request.body is not None:
            options[pycurl.POSTFIELDSIZE_LARGE] = len(request.body)
            options[pycurl.POSTFIELDS] = request.body
        if request.method == "HEAD":
            options[pycurl.NOBODY] = True
        elif request.method != "GET":
            options[pycurl.CUSTOMREQUEST] = request.method
        return options

    def _open_public_socket(self, purpose: int, address: Any) -> socket.socket | int:
        if is_public(address.addr[0]):
            return socket.socket(address.family, address.socktype, address.protocol)
        self._refused_address = True
        return pycurl.SOCKET_BAD

    def _note_peer(self, address: str, *_: object) -> int:
        self.public = is_public(address)
        self._refused_address = False
        return pycurl.PREREQFUNC_OK

    def _take_header(self, raw: bytes) -> None:
        self._header_lines += 1
        line = raw.decode(errors="surrogateescape").strip()
        if self.is_ftp:
            self._take_ftp_reply(line)
        elif line.startswith(("HTTP/", "ICY ")):
            code, _, self.reason = line.partition(" ")[2].partition(" ")
            self.status = int(code) if code.isdecimal() else 0
            self.headers = {}
        elif ":" in line:
            name, _, value = line.partition(":")
            self.headers[name.lower()] = value.strip()

    def _take_ftp_reply(self, line: str) -> None:
        self.status = 200
        code, _, text = line.partition(" ")
        if code == "213" and text.isdecimal():  # the answer to SIZE
            self.headers["content-length"] = text
        elif code == "450":  # libcurl would pass a busy server off as an empty folder
            self._failure = RemoteError(self.explain("the server is busy"))

    def _take_body(self, data: bytes) -> int | None:
        if self.request.method == "HEAD":
            return None  # for FTP, libcurl writes made-up headers here
        self._received_bytes += len(data)
        limit = self.request.max_bytes
        if limit is not None and self._received_bytes > limit:
            self._failure = TooLargeError(self.explain(f"larger than the limit of {limit:,} bytes"))
            return 0
        if data:
            self._chunks.append(data)
        return None

    def _advance(self) -> None:
        if self._multi.perform()[1]:
            return
        self._finished = True
        for _, code, message in self._multi.info_read()[2]:
            self._failure = self._failure or self._error(code, message)

    def _wait(self, longest_s: float) -> None:
        due_ms = self._multi.timeout()
        wait_s = min(longest_s, 1.0 if due_ms < 0 else due_ms / 1000)
        if any(self._multi.fdset()):
            self._multi.select(wait_s)
        else:
            time.sleep(min(wait_s, 0.002))  # resolving, or a descriptor too high for select()

    def _error(self, code: int, message: str) -> RemoteError:
        if code == pycurl.E_COULDNT_CONNECT and self._refused_address:
            return RefusedError(self.explain("a public host may not send us to a private address"))
        if self.is_ftp and code in _FTP_REFUSALS:
            status, problem = _FTP_REFUSALS[code]
            return StatusError(self.explain(problem), status)
        if self._url.scheme.lower() == "ftps" and not self._header_lines:
            no_default_port = code == pycurl.E_COULDNT_CONNECT and ":" not in (self._url.host or "")
            if no_default_port or code == pycurl.E_SSL_CONNECT_ERROR:
                return NoTlsError(self.explain(message))
        if code in (pycurl.E_GOT_NOTHING, pycurl.E_RECV_ERROR, pycurl.E_UNSUPPORTED_PROTOCOL):
            return BrokenReplyError(self.explain(message))
        return RemoteError(self.explain(message))


def is_public(address: str) -> bool:
    """Tell whether an IP address is outside this machine and every private network."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, IPv6Address):
        translated = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        if carried := translated or ip.ipv4_mapped or ip.sixtofour:
            return is_public(str(carried))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved
