"""What each brand is told about an entry."""

import pytest
from didl_lite import didl_lite
from hypothesis import example, given, settings
from hypothesis import strategies as st
from lxml import etree

from dlna.upnp.brands import BRANDS, GENERIC, recognize
from dlna.upnp.criteria import parse_filter
from dlna.upnp.didl import OPTIONAL_PROPERTIES, DidlWriter
from dlna.upnp.objects import FILM, Details, DidlEntry, Format, Resource
from dlna.upnp.profiles import profile_for, true_profile
from ister.media.facts import Facts, StreamFacts
from ister.media.formats import FORMATS, Medium, format_of

SAMSUNG = "DLNADOC/1.50 SEC_HHP_[TV]UE40D7000/1.0"
SAMSUNG_Q = "DLNADOC/1.50 SEC_HHP_[TV] Samsung Q7 Series (55)/1.0"
BRAVIA = 'av=5.0; cn="Sony Corporation"; mn="BRAVIA KDL-40EX503"; mv="1.7";'
SONY_DISC = 'av=5.0; cn="Sony Corporation"; mn="Blu-ray Disc Player"; mv="2.0"'
LG = "Linux/2.6 UPnP/1.0 DLNADOC/1.50 INTEL_NMPR/2.0 LGE_DLNA_SDK/1.5.0"


def film(title="Café's", extension="mkv"):
    mime_type = format_of(f".{extension}").mime_type
    file_format = Format(Medium.VIDEO, extension, mime_type, width=1920, height=1080)
    resource = Resource("f7", file_format, 7_446_008, 3_723_004, ("/subtitles/8.srt",))
    return DidlEntry("i1", title, FILM, Details((title,), art_path="/art/9.jpg"), resource)


def write(entry, brand=GENERIC, wanted="*"):
    properties = parse_filter(wanted, OPTIONAL_PROPERTIES)
    escaped = DidlWriter("http://h", brand, properties, {"f7": 61_000}).write([entry])[0]
    return etree.fromstring(f"<Result>{escaped}</Result>").text


QUIRKS = {
    "Samsung mkv": (SAMSUNG, "mkv", ":video/x-mkv:"),
    "Samsung captions": (SAMSUNG, "mp4", 'sec:type="srt">http://h/subtitles/8.srt<'),
    "Samsung bookmark in seconds": (SAMSUNG, "mp4", "FOLDER=Café's,BM=61<"),
    "Samsung Q bookmark in milliseconds": (SAMSUNG_Q, "mp4", "BM=61000<"),
    "Samsung's PC program is no TV": ("SEC_HHP_[PC]Desk/1.0", "mkv", ":video/x-matroska:"),
    "LG subtitle resource": (LG, "mkv", '"http-get:*:text/srt:*">http://h/subtitles/8.srt<'),
    "Samsung QN": ("DLNADOC/1.50 SEC_HHP_Samsung QN90AA 50 TV/1.0", "mp4", "BM=61000<"),
    "Samsung flac": (SAMSUNG, "flac", ":audio/x-flac:"),
    "LG ts": (LG, "ts", ":video/mpeg:"),
    "Panasonic ts": ("Panasonic MIL DLNA CP", "ts", ":video/vnd.dlna.mpeg-tts:"),
    "LG dot": (LG, "mkv", "<dc:title>Café's.<"),
    "Panasonic": ("Panasonic MIL DLNA CP", "mkv", 'pv:subtitleFileUri="http://h/subtitles/8.srt"'),
    "Sony ts": (BRAVIA, "ts", ":video/mpeg:"),
    "Sony m2ts": (BRAVIA, "m2ts", ":video/vnd.dlna.mpeg-tts:"),
    "Sony Blu-ray mkv": (SONY_DISC, "mkv", ":video/divx:"),
    "PlayStation avi": ("PLAYSTATION 3", "avi", ":video/divx:"),
    "Xbox avi": ("Xbox/2.0.4548.0 UPnP/1.0", "avi", ":video/avi:"),
    "Bose": ("Allegro-Software-WebClient/5.40b1 DLNADOC/1.50", "mkv", "Café&apos;s"),
    "Yamaha": ("KnOS/3.2 UPnP/1.0", "mkv", "<dc:title>Cafe's<"),
}


def sound(codec, rate, bit_rate=None):
    stream = StreamFacts(0, "audio", codec, channels=2, sample_rate=rate, bit_rate=bit_rate)
    return Facts(streams=(stream,))


PROFILES = {
    "mp3": ("audio/mpeg", sound("mp3", 44100), "MP3"),
    "mp3 at a low rate": ("audio/mpeg", sound("mp3", 22050), "MP3X"),
    "flac named mp3": ("audio/mpeg", sound("flac", 44100), None),
    "unread": ("audio/mpeg", Facts(), None),
    "wma": ("audio/x-ms-wma", sound("wmav2", 44100, 128_000), "WMABASE"),
    "HD is not SD": ("video/mp4", Facts(format="mp4", width=1920, height=1080), None),
    "small jpeg": ("image/jpeg", Facts(format="jpeg", width=640, height=480), "JPEG_SM"),
    "tall jpeg": ("image/jpeg", Facts(format="jpeg", width=480, height=640), "JPEG_MED"),
    "huge jpeg": ("image/jpeg", Facts(format="jpeg", width=6000, height=4000), None),
    "png named jpg": ("image/jpeg", Facts(format="png", width=64, height=48), None),
}


@pytest.mark.parametrize(("client", "extension", "expected"), QUIRKS.values(), ids=QUIRKS)
def test_brand(client, extension, expected):
    assert expected in write(film(extension=extension), recognize(client) or GENERIC)


@pytest.mark.parametrize(("mime_type", "facts", "profile"), PROFILES.values(), ids=PROFILES)
def test_profile(mime_type, facts, profile):
    assert true_profile(mime_type, facts) == profile


MPEG = {
    "a DVD": ("mpg", "mpeg", "mpeg2video", 720, 576, "ac3", "MPEG_PS_PAL"),
    "a recording": ("ts", "mpegts", "mpeg2video", 720, 576, "mp2", "MPEG_TS_SD_EU_ISO"),
    "a camcorder": ("mts", "mpegts", "h264", 1920, 1080, "ac3", "AVC_TS_HD_50_AC3_T"),
    "too large": ("ts", "mpegts", "h264", 3840, 2160, "ac3", None),
    "other sound": ("ts", "mpegts", "h264", 1920, 1080, "dts", None),
}


@pytest.mark.parametrize("row", MPEG.values(), ids=MPEG)
def test_only_sony_gets_video_profiles(row):
    extension, container, codec, width, height, audio, expected = row
    streams = (
        StreamFacts(0, "video", codec, width=width, height=height),
        StreamFacts(1, "audio", audio),
    )
    mime_type = FORMATS[extension].mime_type
    proven = true_profile(mime_type, Facts(format=container, streams=streams))
    file_format = Format(Medium.VIDEO, extension, mime_type, proven)
    assert profile_for(file_format, recognize(BRAVIA)) == expected
    assert profile_for(file_format, recognize(LG)) is None


def test_another_parser_reads_the_resources():
    [item] = didl_lite.from_xml_string(write(film()))
    media, subtitle, art = item.res
    assert media.protocol_info == (
        "http-get:*:video/x-matroska:DLNA.ORG_OP=01;DLNA.ORG_CI=0;DLNA.ORG_FLAGS=01700000"
        + "0" * 24
    )
    assert (media.uri, media.duration) == ("http://h/media/f7.mkv", "1:02:03.004")
    assert (media.bitrate, media.resolution) == ("2000", "1920x1080")
    assert subtitle.uri == "http://h/subtitles/8.srt"
    assert "JPEG_TN" in art.protocol_info


def test_only_what_is_asked_for_is_sent():
    assert "sec" not in write(film(), recognize("IR 500/1.0"))
    assert "pv:" not in write(film())
    assert "pv:subtitleFileUri" in write(film(), wanted="res@pv:subtitleFileUri")
    [bare] = etree.fromstring(write(film(), wanted="dc:title"))
    assert [etree.QName(child).localname for child in bare] == ["title", "class"]
    sized = etree.fromstring(write(film(), wanted="res@size")).find(".//{*}res")
    assert set(sized.attrib) == {"protocolInfo", "size"}


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.text(st.characters(exclude_categories=())))
@example("a\x01&amp;<\udce9\uffff]]>\"'≮＜")
def test_no_title_spoils_a_page(title):
    for brand in GENERIC, *BRANDS:
        assert etree.fromstring(write(film(title), brand))[0].get("id") == "i1"
