"""Inputs at each limit, or one past it, tried in a process with capped memory and time.

    python -m tests.faults.limits FOLDER [LIMIT...]

prints a line of JSON for each limit: what was said of either input, and the CPU seconds taken.
"""

import io
import json
import resource
import struct
import sys
import time
import zipfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from ister.accounts.throttle import ThrottledError, failed_logins
from ister.catalog.kinds import FileRole
from ister.media.archives import Archive
from ister.media.facts import UnreadableError
from ister.media.streams import MIB, read_whole
from ister.media.text import decode_text
from scanning import readers
from scanning.playlists.parsing import MAX_TEXT_BYTES, parse_playlist
from tests.support import media

MEMORY_CAP_BYTES = 1536 * MIB
CPU_CAP_S = 60
PICTURE = media.picture_bytes()
CUE = b"1\n00:00:01,000 --> 00:00:02,000\nHello\n\n"


def padded(head, filler, tail=b""):
    """Return a maker of an input with just that many bytes."""

    def make(size):
        room = size - len(head) - len(tail)
        return (head + filler * (room // len(filler))).ljust(size - len(tail)) + tail

    return make


def zipped(entries, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def comic_with_info(size):
    info = padded(b"<ComicInfo><Title>A</Title>", b"<Notes>some words</Notes>", b"</ComicInfo>")
    return zipped({"1.jpg": PICTURE, "ComicInfo.xml": info(size)})


def epub_with_package(size):
    container = (
        '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles><rootfile '
        'full-path="a.opf" media-type="application/oebps-package+xml"/></rootfiles></container>'
    )
    head = b'<package xmlns="http://www.idpf.org/2007/opf"><metadata '
    head += b'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>A</dc:title></metadata>'
    head += b"<manifest>"
    item = b'<item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>'
    package = padded(head, item, b"</manifest><spine/></package>")(size)
    return zipped({"META-INF/container.xml": container, "a.opf": package, "a.xhtml": ""})


def bitmap(pixels):
    data = media.picture_bytes(format="BMP")
    return data[:18] + struct.pack("<ii", 20_000, -(-pixels // 20_000)) + data[26:]


def read_as(role, name, stream):
    return readers.read(role, name, stream).warning


def read_playlist(stream):
    parse_playlist(decode_text(read_whole(stream, MAX_TEXT_BYTES, "The playlist")))


def read_page(stream):
    archive = Archive(stream)
    archive.read(archive.entries["1.jpg"])


def fail_to_sign_in(stream):
    """As often as the input is long, amid other callers who fail once each."""
    count = len(stream.read())
    own = f"192.0.2.{count}"
    others = [f"10.{count}.{number // 256}.{number % 256}" for number in range(20_000)]
    for address in [own] * 5 + others + [own] * (count - 5):
        failed_logins.count(SimpleNamespace(META={"REMOTE_ADDR": address}))


_nfo = padded(b"<movie><title>A</title>", b"<genre>Drama and more</genre>", b"</movie>")
_vdf = padded(
    b'"AppState"\n{\n"appid" "1"\n"installdir" "a"\n', b'"key" "%s"\n' % (b"v" * 60), b"}"
)
_comic = partial(read_as, FileRole.VOLUME, "a.cbz")
# The limit, its name in a refusal, the maker of an input of a given measure, and the reader.
LIMITS = {
    "playlist text": (64 * MIB, "64 MiB", padded(b"", b"a" * 995 + b".mp3\n"), read_playlist),
    "playlist entries": (500_000, "500,000", lambda count: b"a.mp3\n" * count, read_playlist),
    "NFO": (8 * MIB, "8 MiB", _nfo, partial(read_as, FileRole.NFO, "a.nfo")),
    "OPF": (8 * MIB, "8 MiB", epub_with_package, partial(read_as, FileRole.BOOK, "a.epub")),
    "ComicInfo": (8 * MIB, "8 MiB", comic_with_info, _comic),
    "VDF": (8 * MIB, "8 MiB", _vdf, partial(read_as, FileRole.GAME, "a.acf")),
    "SFO": (
        *(8 * MIB, "8 MiB", padded(media.sfo_bytes({"TITLE": "A"}), b"\0")),
        partial(read_as, FileRole.GAME, "PARAM.SFO"),
    ),
    "subtitles": (
        64 * MIB,
        "64 MiB",
        padded(b"", CUE),
        partial(read_as, FileRole.SUBTITLE, "a.srt"),
    ),
    "archive entries": (
        *(50_000, "50,000"),
        lambda count: zipped({f"{n}.jpg": b"" if n else PICTURE for n in range(count)}),
        _comic,
    ),
    "page": (
        *(256 * MIB, "256 MiB"),
        lambda size: zipped({"1.jpg": bytes(size)}, zipfile.ZIP_DEFLATED),
        read_page,
    ),
    "pixels": (200_000_000, "200 million", bitmap, partial(read_as, FileRole.ARTWORK, "a.bmp")),
    "failed logins": (10, "10 a minute", bytes, fail_to_sign_in),
}


def attempt(path, data, read):
    path.write_bytes(data)
    started = time.process_time()
    try:
        with path.open("rb") as stream:
            said = read(stream)
    except (UnreadableError, ThrottledError) as error:
        said = str(error)
    path.unlink()
    return said, round(time.process_time() - started, 2)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_S, CPU_CAP_S))
    for name in sys.argv[2:] or LIMITS:
        limit, _, make, read = LIMITS[name]
        tries = [attempt(Path(sys.argv[1], "input"), make(limit + over), read) for over in (0, 1)]
        print(json.dumps([name, *tries]), flush=True)
