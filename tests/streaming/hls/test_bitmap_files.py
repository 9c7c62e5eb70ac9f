"""PGS and VobSub subtitles beside a video are served like those inside one."""

import struct

from tests.streaming.hls.clips import clip
from tests.streaming.hls.test_sprites import pgs, vobsub
from tests.support.media import write_bytes

IDX = """# VobSub index file, v7 (do not modify this line!)
size: 720x576
palette: 000000, ff0000
id: en, index: 0
timestamp: 00:00:01:000, filepos: 000000000
id: nl, index: 1
delay: 00:00:00:500
timestamp: 00:00:03:000, filepos: {:09x}
""".replace("\n", "\r\n")


def sup(packet):
    data, written = packet.data, b""
    while data:
        size = 3 + int.from_bytes(data[1:3])
        written += b"PG" + struct.pack(">II", packet.start_ms * 90, 0) + data[:size]
        data = data[size:]
    return written


def packs(index):
    """One picture, spread over two MPEG packs."""
    data, pack = vobsub(0).data, bytes.fromhex("000001ba 440004000401 0189c3 f8")
    bodies = (b"\x81\0\0" + bytes([0x20 + index]) + part for part in (data[:9], data[9:]))
    return b"".join(pack + b"\0\0\1\xbd" + len(body).to_bytes(2) + body for body in bodies)


def test_sup_and_idx(serve, tmp_path):
    write_bytes(tmp_path / "Film (2020).mkv", clip())
    write_bytes(tmp_path / "Film (2020).de.sup", sup(pgs(2000, (1, 2, 8, 8))) + sup(pgs(2500)))
    write_bytes(tmp_path / "Film (2020).idx", IDX.format(len(packs(0))).encode())
    write_bytes(tmp_path / "Film (2020).SUB", packs(0) + packs(1))
    film = serve("Film (2020).mkv", "movie")
    shown = {}
    for stream in film.file.streams.filter(type="subtitle"):
        index = film.get(f"bsub_{stream.pk}.json").json()
        assert film.get(index["sheets"][0]).body.startswith(b"\x89PNG")
        shown[stream.language] = [(cue["s"], cue["e"], cue["w"]) for cue in index["cues"]]
    assert shown == {"deu": [(2000, 2500, 8)], "eng": [(1000, 2035, 3)], "nld": [(3500, 4535, 3)]}
