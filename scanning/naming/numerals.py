"""Numbers that are written out: "2", "Two", "Second", "II", "二"."""

from scanning.naming.text import word_list

_CARDINALS = word_list("one two three four five six seven eight nine ten eleven twelve")
_ORDINALS = word_list(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
)
_ROMAN = word_list("i ii iii iv v vi vii viii ix x xi xii")
_CHINESE_DIGITS = ("", *"一二三四五六七八九")

CARDINAL = "|".join(_CARDINALS)
ORDINAL = "|".join(_ORDINALS)
ROMAN = "|".join(_ROMAN)
CHINESE = "[二三四五六七八九]?十[一二三四五六七八九]?|[一二三四五六七八九]"

_VALUES = {
    word: value
    for words in (_CARDINALS, _ORDINALS, _ROMAN, _CHINESE_DIGITS[1:])
    for value, word in enumerate(words, 1)
}


def number_in(word: str) -> int | None:
    """Return the value of digits, or of a word that one of the patterns above matched."""
    if word.isdecimal():
        return int(word)
    tens, ten, units = word.partition("十")
    if ten:
        return 10 * _VALUES.get(tens, 1) + _VALUES.get(units, 0)
    return _VALUES.get(word.lower())
