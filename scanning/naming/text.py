"""Small operations on names that the rules of every library type share."""

import re
import unicodedata
from functools import lru_cache

CACHED_FOLDERS = 2048

# Ends before the years that titles borrow from the future: 2046, 2049, 2067.
YEAR = r"(?:18[89]\d|19\d\d|20[0-3]\d)"
# Unlike \b, these see an underscore as a separator.
WORD_START = r"(?<![^\W_])"
WORD_END = r"(?![^\W_])"
SEPARATORS = " ._-–—,:"

_PRINTABLE = {
    **dict.fromkeys((*range(0x20), 0x7F, 0xA0), " "),
    **dict.fromkeys(range(0xD800, 0xE000), "\ufffd"),
    # Bytes that are not UTF-8 each keep a letter of their own, so that titles stay distinct.
    **{0xDC00 + byte: chr(byte) for byte in range(0x80, 0x100)},
}
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|【[^【】]*】")
_ACRONYM_OR_DOT = re.compile(r"(?<![^.])((?:[A-Z]\.){2,}(?:[A-Z]$)?|\d\.\d(?![^.]))|\.")
_TRAILING_ARTICLE = re.compile(r"^(.+?), (The|An?|Les?|La|Der|Die|Das|El|Los|Il)(?= - |$)")
_AROUND_TITLE = re.compile(r"^(?:the|an?) | (?:series|trilogy|saga|cycle|novels)$", re.IGNORECASE)
_OPENERS = {")": "(", "]": "[", "}": "{"}


def word_list(words: str) -> tuple[str, ...]:
    return tuple(words.split())


def word_set(words: str, separator: str | None = None) -> frozenset[str]:
    return frozenset(words.split(separator))


def clean(text: str) -> str:
    """Return NFC text that a database can store."""
    if text.isprintable():
        return text if text.isascii() else unicodedata.normalize("NFC", text)
    return unicodedata.normalize("NFC", text.translate(_PRINTABLE))


def squeezed(text: str) -> str:
    """Return what is left to compare when case, spacing and punctuation do not count."""
    return _NOT_ALPHANUMERIC.sub("", text.casefold())


def related(one: str, other: str) -> bool:
    """Tell whether one name starts with the other."""
    one, other = squeezed(one), squeezed(other)
    return bool(one and other) and (one.startswith(other) or other.startswith(one))


def after_prefix(text: str, prefix: str) -> str | None:
    """Return what follows `prefix`, however `text` punctuates it; None if it starts otherwise."""
    end = len(prefix)
    if not text.startswith(prefix):
        wanted, seen, end = squeezed(prefix), "", 0
        while seen != wanted:
            if end == len(text) or not wanted.startswith(seen):
                return None
            if text[end].isalnum():
                seen += text[end].casefold()
            end += 1
    if not end or (text[end - 1].isdecimal() and text[end : end + 1].isdecimal()):
        return None
    return text[end:]


def unscored(text: str) -> str:
    """Turn underscores into spaces where they stand for them."""
    return text.strip() if " " in text else text.replace("_", " ").strip()


def spaced(text: str) -> str:
    """Turn dots and underscores into spaces where they stand for them. Acronyms keep theirs."""
    text = text.lstrip(" _-–—,:").rstrip(" _-–—,:([{")
    if " " in text:
        return text.lstrip(".") if text[1] != "." else text
    if "." in text and text.lower() != text.upper():
        text = _ACRONYM_OR_DOT.sub(lambda match: f"{match[1] or ''} ", text)
    elif text[-2:-1].isdecimal():
        text = text.removesuffix(".")
    return " ".join(text.replace("_", " ").split()).strip(" -")


def article_first(title: str) -> str:
    """Turn "Matrix, The" back into its title."""
    match = _TRAILING_ARTICLE.match(title) if ", " in title else None
    # "Die, Monster, Die" and "La, La, La" end in no article.
    if match is None or ("," in match[1] and match[2] != "The"):
        return title
    return f"{match[2]} {match[1]}{title[match.end() :]}"


def hyphenated(text: str) -> str:
    """Give a name whose fields are set apart by long dashes the usual " - "."""
    return text if " - " in text else text.replace(" – ", " - ").replace(" — ", " - ")


def without_brackets(text: str) -> str:
    """Blank out everything in brackets, keeping the positions of the rest."""
    return _BRACKETED.sub(lambda match: " " * len(match[0]), text)


def without_trailing_tags(text: str, closers: str = ")]}") -> str:
    """Drop the bracketed groups at the end, unless they are all there is."""
    text = text.rstrip(" _")
    while text and text[-1] in closers:
        rest = text[: max(text.rfind(_OPENERS[text[-1]]), 0)].rstrip(" _")
        if not rest:
            break
        text = rest
    return text


def without_group(text: str) -> str:
    """Drop the "[Group]" tags in front, unless they are the title, as in "[REC] 2"."""
    while text.startswith(("[", "【")):
        rest = text.partition("]" if text[0] == "[" else "】")[2].lstrip(" ._-")
        if not rest or rest.isdecimal():
            break
        text = rest
    return text


def optional_int(digits: str | None) -> int | None:
    return int(digits) if digits else None


@lru_cache(CACHED_FOLDERS)
def loose_title(title: str) -> str:
    """Return what is left to compare when "The Shores Trilogy" is "Shores"."""
    return squeezed(_AROUND_TITLE.sub("", article_first(title))) or title
