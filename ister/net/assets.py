"""The scripts, styles and fonts that ship inside a package."""

from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from django.http import Http404, HttpRequest, HttpResponse

from ister.net.payload import Payload
from ister.net.responses import PayloadResponse

_TYPES = {
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".wasm": "application/wasm",
    ".woff2": "font/woff2",
}


class Assets:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _files(self) -> dict[str, Path]:
        found = sorted(path for path in self._folder.rglob("*") if path.suffix in _TYPES)
        return {path.relative_to(self._folder).as_posix(): path for path in found}

    @cached_property
    def version(self) -> str:
        """Return a digest of the files. A URL that holds it can be cached for ever."""
        content = b"".join(path.read_bytes() for path in self._files.values())
        return blake2b(content, digest_size=5).hexdigest()

    def serve(self, request: HttpRequest, name: str, version: str | None = None) -> HttpResponse:
        if (path := self._files.get(name)) is None:
            raise Http404
        caching = "max-age=31536000, immutable" if version == self.version else "no-cache"
        payload = Payload.of_file(path.open("rb"), _TYPES[path.suffix])
        return PayloadResponse(payload, {"Cache-Control": caching})
