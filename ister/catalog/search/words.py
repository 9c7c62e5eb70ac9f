"""From text to the words that are indexed and searched for. The databases only see the result."""

import re
from collections.abc import Collection, Iterable, Sequence

from ister.catalog.identity import fold

MAX_WORD_LENGTH = 40
# A document is its titles with TITLE_END after each, and then its marked tokens.
TITLE_END = " | "
CONTEXT_MARK = "_"  # Before a word of the artist, the album, the show or the series.
SIZE_MARK = "#"  # Before the number of words in a title.
WORK_MARK = "#w"  # Not a part of something, as a track or an episode is.

# Scripts that are written without spaces: each character is a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30fa\u30fc-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
_CHARACTER = re.compile(f"([{_UNSPACED}])")
# Indic and Thai vowel signs are no letters to `\w`.
_SEPARATOR = re.compile(r"[^\w\u0900-\u0963\u0966-\u0eff]|_")
_VOWEL_POINTS = re.compile("[\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f]")
_UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("'’‘`ʼ", "")
)
_ASCII_WORDS = bytes(ord(c.lower() if c.isalnum() else " ") for c in map(chr, range(128))) * 2
_JOINT = re.compile(r"[-'’./*·](?=\w)(?<=\w.)")


def words_of(text: str) -> list[str]:
    """Ignore case, accents and punctuation. Text of symbols alone, such as "÷", is one word."""
    spelled = text.replace("&", " and ")
    if spelled.isascii():
        plain = spelled.encode().translate(_ASCII_WORDS, b"'`").decode()
    else:
        plain = _VOWEL_POINTS.sub("", fold(spelled)).translate(_UNDECOMPOSED)
        plain = _CHARACTER.sub(r" \1 ", _SEPARATOR.sub(" ", plain))
    words = plain.split() or "".join(text.split()).encode(errors="replace").hex().split()
    if len(plain) <= MAX_WORD_LENGTH and plain.strip():
        return words
    return [word[:MAX_WORD_LENGTH] for word in words]


def titles_part(titles: Iterable[str], vocabulary: set[str]) -> str:
    """Return the start of a document, and add its words to the vocabulary."""
    start, sizes = "", ""
    for title in titles:
        # "Spider-Man" is also "spiderman", and "L'amour" also "l amour".
        for spelling in (
            (title, _JOINT.sub(_respelled, title)) if _JOINT.search(title) else (title,)
        ):
            words = words_of(spelling)
            vocabulary.update(words)
            start += " ".join(words) + TITLE_END
            sizes += f"{SIZE_MARK}{len(words)} "
    return start + sizes


def context_part(name: str, vocabulary: set[str]) -> str:
    words = words_of(name)
    vocabulary.update(words)
    return "".join([f"{CONTEXT_MARK}{word} " for word in words])


def _respelled(joint: re.Match[str]) -> str:
    return " " if joint[0] in "'’" else ""


def closeness(document: str, words: Sequence[str], spellings: Collection[str]) -> tuple[int, int]:
    """Return how well an item's best title answers the words, and its length. Less is better."""
    phrase = " ".join(words)
    best = (9, 0)
    for title in document.split(TITLE_END)[:-1]:
        own = title.split()
        if title == phrase:
            grade = 0
        elif f"{title} ".startswith(f"{phrase} "):
            grade = 1
        elif f" {phrase} " in f" {title} ":
            grade = 2
        elif title.startswith(phrase):
            grade = 3
        elif all(f" {word}" in f" {title}" for word in words):
            grade = 4
        else:
            # Among the rest, a title that the term accounts for beats a match by its artist.
            known = sum(word in spellings or word in words for word in own)
            grade = 5 if known == len(own) else 6 if known else 7
        best = min(best, (grade, len(own)))
    return best


def is_one_typo_from(typed: str, word: str) -> bool:
    """A letter was changed, added or left out, or two neighbours were swapped."""
    shared = 0
    for ours, theirs in zip(typed, word, strict=False):
        if ours != theirs:
            break
        shared += 1
    a, b = typed[shared:], word[shared:]
    if len(a) != len(b):
        return a[1:] == b or a == b[1:]
    return a[1:] == b[1:] or (a[2:] == b[2:] and a[:2] == b[1::-1])


def vocabulary_keys(words: Iterable[str]) -> list[str]:
    """Return each word behind its length, forwards and backwards, for `near_ranges`."""
    spelled = [word for word in words if len(word) > 1 and not word.isdigit()]
    forwards = [f">{len(word):02}{word}" for word in spelled]
    return sorted(forwards + [f"<{len(word):02}{word[::-1]}" for word in spelled])


def word_of_key(key: str) -> str:
    return key[3:] if key[0] == ">" else key[:2:-1]


def near_ranges(word: str) -> list[tuple[str, str]]:
    """One typo leaves a word's first or second half whole, unless it swaps across the middle."""
    middle = len(word) // 2
    swapped = word[: middle - 1] + word[middle] + word[middle - 1] + word[middle + 1 :]
    starts = [f">{len(word):02}{swapped}"]
    for length in range(len(word) - 1, len(word) + 2):
        starts += [f">{length:02}{word[:middle]}", f"<{length:02}{word[middle:][::-1]}"]
    return [(start, f"{start}\U0010ffff") for start in starts]
