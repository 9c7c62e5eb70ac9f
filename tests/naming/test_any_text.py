"""No text makes naming raise, hang or return what a database cannot store."""

import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ister.catalog.kinds import LibraryType
from scanning.naming import as_json, home_folder, interpret

PIECES = [
    *"/ ._-()[]{}#019²٣ſİ\0\udce9\u0301第季",
    *(" - ", "S01", "E02", "1x02", "2019", "03", "Season ", "cd1", "part", "1080p", "en", "v1"),
    *("Subs/", "Extras/", "ps3/", "psx/", "steam/", "steamapps/", "Harbor", "poster", "trailer"),
]
EXTENSIONS = ["mkv", "mp3", "m4b", "epub", "cbz", "cue", "srt", "jpg"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join))
def test_any_path_has_a_storable_meaning(text):
    for library_type in LibraryType:
        assert text.startswith(home_folder(library_type, text))
        for extension in EXTENSIONS:
            shape = as_json(interpret(library_type, f"{text}.{extension}"))
            printed = json.dumps(shape, ensure_ascii=False).encode().decode()
            assert unicodedata.is_normalized("NFC", printed)
            assert all(shape.get(key) != "" for key in ("title", "show", "series", "reason"))


@pytest.mark.timeout(60)
@pytest.mark.parametrize("piece", [" ", "1", "(", "[a]", "1.", " - ", "e01", ".DL", "a-"])
def test_repetition_does_not_hang(piece):
    longest = "x" + piece * (500 // len(piece))
    for library_type in LibraryType:
        assert interpret(library_type, piece * 100_000).cause == "too-long"
        for extension in EXTENSIONS:
            assert interpret(library_type, f"psx/{longest}/{longest}.{extension}").role
