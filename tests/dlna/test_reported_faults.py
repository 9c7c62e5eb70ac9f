"""What owners of Samsung and LG sets report of other servers."""

import pytest

from tests.dlna.conftest import share
from tests.dlna.soap import Direct, titles, value
from tests.support.media import write_audio, write_bytes, write_picture, write_video

SAMSUNG = "DLNADOC/1.50 SEC_HHP_[TV]UE40D7000/1.0"
LG = "Linux/2.6 UPnP/1.0 DLNADOC/1.50 INTEL_NMPR/2.0 LGE_DLNA_SDK/1.5.0"


@pytest.mark.django_db
def test_the_ids_that_older_samsungs_ask_for_lead_to_their_media(tmp_path):
    write_video(tmp_path / "films/Up (2009).mkv")
    write_audio(tmp_path / "music/Ann/Tide/1.mp3")
    write_picture(tmp_path / "photos/Beach.jpg")
    for name, library_type in ("films", "movie"), ("music", "music"), ("photos", "folder"):
        share(tmp_path / name, library_type, name)
    tv = Direct()
    found = {object_id: titles(tv.browse(object_id)) for object_id in "VAI"}
    assert found == {"V": ["films"], "A": ["music"], "I": ["photos"]}


def test_samsung_gets_its_captions_and_lg_can_seek(dlna, tmp_path):
    film = write_video(tmp_path / "Film.mkv").read_bytes()
    write_bytes(tmp_path / "Film.srt", b"1\n00:00:00,000 --> 00:00:01,000\nHello\n")
    share(tmp_path, "folder")
    samsung, lg = dlna.connect(SAMSUNG), dlna.connect(LG)
    [video] = samsung.open("Shelf")
    for method in ("HEAD", "GET"):
        reply = samsung.fetch(value(video, "res"), {"getCaptionInfo.sec": "1"}, method)
        assert reply.headers["CaptionInfo.sec"] == value(video, "CaptionInfoEx")
    part = lg.fetch(value(video, "res"), {"Range": "bytes=100-", "User-Agent": LG})
    assert (part.status, part.body) == (206, film[100:])
    assert "DLNA.ORG_OP=01" in part.headers["contentFeatures.dlna.org"]
    assert part.headers["transferMode.dlna.org"] == "Streaming"
