import pytest

from ister.media.languages import language_code

CODES = {
    "two letters": ("nl", "nld"),
    "bibliographic": ("ger", "deu"),
    "terminologic": ("swa", "swa"),
    "upper case": ("FRE", "fra"),
    "region": ("pt-BR", "por"),
    "locale": ("en_US", "eng"),
    "script": ("zh-Hant", "zho"),
    "english name": ("Dutch", "nld"),
    "name that ISO qualifies": ("Malay", "msa"),
    "name with a remark": ("Spanish (Latin America)", "spa"),
    "native name": ("Français", "fra"),
    "decomposed native name": ("Franc\u0327ais", "fra"),
    "undetermined": ("und", None),
    "empty": ("", None),
    "a word that only part 3 knows": ("dts", None),
}


@pytest.mark.parametrize(("text", "expected"), CODES.values(), ids=CODES)
def test_language_code(text, expected):
    assert language_code(text) == expected
