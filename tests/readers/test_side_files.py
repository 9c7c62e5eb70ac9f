import pytest

from ister.catalog.kinds import FileRole
from ister.media.facts import UnreadableError
from tests.support.reading import facts_from

SAME = {
    "clean": '{"title": "Un été", "authors": ["Ann Lee", "Bo Ray"], "series": ["Shores #2.5"]}',
    "nested, with objects": """{"metadata": {"title": "Un\xa0été", "series": [{"name": "Shores",
        "sequence": "2.5"}], "authors": [{"name": "Ann Lee"}, {"name": "Bo Ray"}]}}""",
    "plain texts": '{"Title": "Un été", "author": "Ann Lee & Bo Ray", "series": "Shores #2,5"}',
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_forms_of_metadata_json(text, encoding):
    [book] = facts_from(text.encode(encoding), "Metadata.JSON", FileRole.NFO).descriptions
    assert (book.title, book.authors) == ("Un été", ("Ann Lee", "Bo Ray"))
    assert (book.series, book.series_index) == ("Shores", 2.5)


FAULTS = {
    "cut short": ("metadata.json", '{\n"title": ', "line 2"),
    "a list": ("series.json", "[]", "no JSON object"),
    "nested too deep": ("series.json", "[" * 100_000, "not valid JSON"),
    "other XML": ("metadata.opf", "<html></html>", "no package element"),
    "too large": ("desc.txt", " " * (9 << 20), "8 MiB"),
}


@pytest.mark.parametrize(("name", "text", "words"), FAULTS.values(), ids=FAULTS)
def test_faults_are_named(name, text, words):
    with pytest.raises(UnreadableError, match=words):
        facts_from(text, name, FileRole.NFO)
