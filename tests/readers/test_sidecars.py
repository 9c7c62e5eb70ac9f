import io
import struct
from dataclasses import replace
from unittest.mock import Mock

import pytest
from PIL import Image
from pysubs2 import SSAFile

from ister.media import subtitles
from ister.media.facts import UnreadableError
from ister.media.subtitles import Cue, parse_subtitles, to_srt, to_webvtt
from ister.media.text import decode_text
from ister.media.values import parse_date, parse_isbn
from tests.support.media import picture_bytes, write_picture
from tests.support.reading import facts_from, facts_of

CUES = (Cue(1000, 4000, "<i>Tom</i> & Jo\nTwo"), Cue(5000, 6000, "End"))
SUBTITLES = {
    "srt": "1\n00:00:01,000 --> 00:00:04,000\n<i>Tom</i> & Jo\nTwo\n\n"
    "2\n00:00:05,000 --> 00:00:06,000\n{\\an8}<font color=red>End</font>\n",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:04.000 line:0\n<i>Tom</i> <00:02.000>&amp; <00:03.000>Jo\n"
    "Two\n\nNOTE unseen\n\nlast\n00:05.000 --> 00:06.000\n<v Ann>End\n",
    "ass": "[Script Info]\n[V4+ Styles]\n[Events]\n"
    "Dialogue: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,End\n"
    "Comment: 0,0:00:00.00,0:00:06.00,Default,,0,0,0,,unseen\n"
    "Dialogue: 0,0:00:00.00,0:00:06.00,Default,,0,0,0,,{\\p1}m 0 0 l 1 1\n"
    "Dialogue: 0,0:00:01.00,0:00:04.00,Default,,0,0,0,,{\\i1}Tom{\\i0} & Jo\\NTwo\n",
    "sami": "<sami><body><sync start=1000><p><i>Tom</i> &amp; Jo<br>Two<sync start=4000><p>&nbsp;"
    "<sync start=5000><p>End<sync start=6000><p>&nbsp;</body></sami>",
}


@pytest.mark.parametrize("format", SUBTITLES)
def test_subtitle_formats(format):
    at_top = {"srt": CUES[1], "vtt": CUES[0]}.get(format)
    placed = tuple(replace(cue, at_top=cue is at_top) for cue in CUES)
    assert parse_subtitles(SUBTITLES[format].encode()).cues == placed
    assert facts_from(SUBTITLES[format], "a.srt").format == format


@pytest.mark.parametrize(
    "span",
    [
        "00:00:01.000 --> 00:00:02.000",
        "00:00:01 --> 00:00:02",
        "00:00:01:000 --> 00:00:02:000",
        "00: 00: 01,000 -> 00: 00: 02,000",
        "00:01,000-->00:02,000 X1:1 X2:5",
    ],
)
def test_srt_as_people_type_it(span):
    text = f"1\n{span}\n<I>Hi</I>\n\n\ufeff2\n00:00:03,000 --> 00:00:04,000\nRoom\n101\n"
    cues = (Cue(1000, 2000, "<i>Hi</i>"), Cue(3000, 4000, "Room\n101"))
    assert parse_subtitles(text.encode()).cues == cues


def test_ass_without_styles():
    assert parse_subtitles(SUBTITLES["ass"].replace("[V4+ Styles]", "").encode()).cues == CUES


def test_microdvd_frame_rate():
    cues = (Cue(1000, 2000, "A\nB"),)
    assert parse_subtitles(b"{25}{50}A|B\n", frame_rate=25).cues == cues
    assert parse_subtitles(b"{1}{1}25\n{25}{50}A|B\n", frame_rate=50).cues == cues


def test_writing_with_a_shift():
    assert to_srt(CUES, shift_ms=-4500) == b"1\n00:00:00,500 --> 00:00:01,500\nEnd\n\n"
    assert to_webvtt(CUES[:1], shift_ms=-2000) == (
        b"WEBVTT\n\n00:00:00.000 --> 00:00:02.000\n<i>Tom</i> &amp; Jo\nTwo\n\n"
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"Notes.", "no subtitles"),
        (bytes(65 << 20), "64 MiB"),
    ],
    ids=["no cues", "too large"],
)
def test_subtitle_faults_are_named(data, words):
    with pytest.raises(UnreadableError, match=words):
        facts_from(data, "a.sub")


TEXTS = {
    "cp1252": "São Paulo, coração",
    "cp1250": "Dziękuję, że przyszłaś",
    "cp1251": "Привет, мир",
    "cp1253": "Καλημέρα κόσμε",
    "iso8859-7": "Άσε με ήσυχο, σε παρακαλώ.",
    "cp874": "สวัสดีครับ วันนี้อากาศดี",
    "gbk": "你好，我们今天去哪里",
    "cp932": "千と千尋の神隠し",
    "utf-8": "♪ ♪",
    "utf-16": "Amélie",
    "utf-16-be": "Привет",
}


@pytest.mark.parametrize(("encoding", "words"), TEXTS.items())
def test_short_texts_in_legacy_encodings(encoding, words):
    for text in (f"1\n{words}\n", f"<title>{words}</title>" + "<plot>Plain English.</plot>" * 99):
        assert decode_text(text.encode(encoding)) == text


HINTED = [
    ("ell", "cp1253", "ΤΕΛΟΣ"),
    ("rus", "cp1251", "Мир"),
    ("rus", "utf-8", "Мир"),
    ("rus", "utf-16", "Мир"),
    ("tur", "cp1254", "Işık"),
    ("lit", "cp1257", "Ačiū"),
    ("heb", "cp1255", "סוף"),
    ("zho", "big5", "劇終"),
    ("ita", "cp1252", "Lunedì"),
    ("hin", "cp1252", "Café"),
]


@pytest.mark.parametrize(("language", "encoding", "words"), HINTED)
def test_a_language_settles_a_one_line_subtitle(language, encoding, words):
    data = f"1\n00:00:01,000 --> 00:00:02,000\n{words}\n".encode(encoding)
    assert parse_subtitles(data, language=language).cues == (Cue(1000, 2000, words),)


@pytest.mark.parametrize("title", ["Déjà Vu", "Amélie", "Cœur", "Giovedì", "Brazilië", "Björk"])
def test_western_titles_need_no_language(title):
    assert decode_text(title.encode("cp1252")) == title


def test_xml_is_read_in_its_declared_encoding():
    text = '<?xml version="1.0" encoding="windows-1251"?>\n<movie><title>Мир</title></movie>'
    assert decode_text(text.encode("cp1251")) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("plain", ["A word. ", "A line.\n"])
def test_the_first_accent_may_come_late(encoding, plain):
    text = plain * 40_000 + "Le café est fermé."
    assert decode_text(text.encode(encoding)) == text


def test_a_stray_byte_leaves_utf_8_whole():
    assert decode_text("Καλημέρα κόσμε".encode() + b"\xe9 x") == "Καλημέρα κόσμε\ufffd x"


DATES = {
    "2005/6/5": "2005-06-05",
    "20050605": "2005-06-05",
    "2005-00-00": "2005",
    "2005-02-31": "2005-02",
    "05.06.2005": "2005-06-05",
    "05/06/2005": "2005",
    "25/06/2005": "2005-06-25",
    "6/25/2005": "2005-06-25",
    "5 June 2005": "2005-06-05",
    "June 2005": "2005-06",
    "1999-2003": "1999",
    "(p) 1984 EMI": "1984",
    "0101-01-01T00:00:00+00:00": None,
    "soon": None,
}


@pytest.mark.parametrize(("text", "expected"), DATES.items())
def test_dates(text, expected):
    assert parse_date(text) == expected


def test_an_isbn_needs_its_check_digit():
    assert [parse_isbn(t) for t in ("ISBN 0-8044-2957-x", "1234567890")] == ["080442957X", None]


@pytest.mark.parametrize("extension", ["jpg", "png", "gif", "bmp", "tiff", "webp"])
def test_picture_size(tmp_path, extension):
    facts = facts_of(write_picture(tmp_path / f"a.{extension}", size=(30, 20)))
    assert (facts.width, facts.height) == (30, 20)


def test_a_sideways_photo_has_its_upright_size():
    exif, data = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.new("RGB", (30, 20)).save(data, "JPEG", exif=exif)
    assert facts_from(data.getvalue(), "a.jpg").width == 20


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [15_000, 60_000])
def test_too_many_pixels(side):
    data = picture_bytes(format="BMP")
    with pytest.raises(UnreadableError, match="200 million"):
        facts_from(data[:18] + struct.pack("<ii", side, side) + data[26:], "a.bmp")


LONG_FILES = {
    "srt": ("", "{n}\n00:{n:02}:00,000 --> 00:{n:02}:01,000\n<i>Line</i>\n{n}\n\n"),
    "vtt": ("WEBVTT\n\nNOTE x\n\n", "{n:02}:00.000 --> {n:02}:01.000\nA &amp; {n}\n\n"),
    "ass": (
        "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n"
        "Style: Soft,Arial,20,&H0,&H0,&H0,&H0,0,-1,0,0,100,100,0,0,1,2,2,2,10,10,10,1\n"
        "\n[Events]\n",
        "Dialogue: 0,0:{n:02}:00.00,0:{n:02}:01.00,Soft,,0,0,0,,Line {n}\n",
    ),
}


@pytest.mark.parametrize(("head", "cue"), LONG_FILES.values(), ids=LONG_FILES)
def test_a_long_file_is_read_in_pieces_with_the_same_cues(head, cue, monkeypatch):
    data = (head + "".join(cue.format(n=n * 7 % 40) for n in range(40))).encode()
    whole = parse_subtitles(data)
    assert [cue.start_ms for cue in whole.cues] == [n * 60_000 for n in range(40)]
    from_string = Mock(wraps=SSAFile.from_string)
    monkeypatch.setattr(SSAFile, "from_string", from_string)
    monkeypatch.setattr(subtitles, "PIECE_LENGTH", 100)
    assert parse_subtitles(data) == whole
    assert from_string.call_count > 5


STYLED = r"""[Script Info]
PlayResY: 720
[V4+ Styles]
Format: Name, Alignment, Italic
Style: Default,2,0
Style: Thought,2,1
Style: Sign,8,0
[Events]
Format: Start, End, Style, Text
Dialogue: 0:00:01.00,0:00:02.00,{}
"""
EVENTS = {
    "fewer fields": ("Default,Well, well", "", "Well, well"),
    "italic style": ("*thought,Hmm", "", "<i>Hmm</i>"),
    "style at the top": ("Sign,Exit", " line:0", "Exit"),
    "moved down": (r"Sign,{\an2}Exit", "", "Exit"),
    "moved up": (r"Default,{\an8}Exit", " line:0", "Exit"),
    "moved up as in SSA": (r"Default,{\a6}Exit", " line:0", "Exit"),
    "placed high": (r"Default,{\pos(160,300.5)}Exit", " line:0", "Exit"),
    "placed low": (r"Sign,{\pos(160,400)}Exit", "", "Exit"),
}


@pytest.mark.parametrize(("event", "place", "text"), EVENTS.values(), ids=EVENTS)
def test_ass_as_webvtt(event, place, text):
    cues = parse_subtitles(STYLED.format(event).encode()).cues
    assert to_webvtt(cues).decode() == f"WEBVTT\n\n00:00:01.000 --> 00:00:02.000{place}\n{text}\n\n"


def test_subviewer_breaks_lines():
    data = (
        b"[INFORMATION]\n[TITLE]x\n[END INFORMATION]\n\n00:00:01.00,00:00:02.50\nMind[br]the gap\n"
    )
    assert parse_subtitles(data).cues == (Cue(1000, 2500, "Mind\nthe gap"),)
