"""Which video a subtitle file is for, with its language and flags."""

import re

from ister.media.languages import language_code
from scanning.naming.folders import SUBTITLE_FOLDERS, names_of
from scanning.naming.meanings import Subtitle
from scanning.naming.releases import TECHNICAL, parse_release
from scanning.naming.text import squeezed, word_set

_MAX_TAGS = 6
_REGION = r"[A-Z]{2}|(?i:han[st]|latn|cyrl|419|br|pt|us|gb|cn|tw|hk|mx|ca|es|be)"
_COUNTRY = r" \((?:Bra[sz]il|Portugal|Spain|España|Latin America|Latinoamérica|Canada)\)"
_TOKEN = re.compile(
    rf"[A-Za-z]{{2}}[-_](?!HI|CC)(?:{_REGION})(?![^\W_])|[^\s._,&()\[\]-]+(?:{_COUNTRY})?"
)
_FORCED = frozenset({"forced", "foreign", "forcé", "forzado", "forzati"})
_SDH = frozenset({"sdh", "cc", "hoh"})
_FLAGS = _FORCED | _SDH | {"default", "full", "utf8", "simplified", "traditional"}
# Codes of languages that are far rarer than the English word.
_PLAIN_WORDS = word_set(
    "am an as or so to art bad bat car day den fan got her him man map men new pro run sad sin son "
    "sun war"
)


def interpret_subtitle(folder: str, stem: str) -> Subtitle:
    names = names_of(folder)
    video_stem, tags = _split_tags(stem, names[-1] if names else "")
    if len(names) > 1 and names[-2].lower() in SUBTITLE_FOLDERS:
        if _language(names[-1].lower()) and " " not in names[-1]:
            tags = tags or [names[-1].lower()]
        else:
            video_stem = names[-1]
    # After another language "hi" says hearing impaired; alone it is Hindi.
    language = next((code for tag in tags if tag != "hi" and (code := _language(tag))), None)
    return Subtitle(
        video_stem or None,
        language or ("hin" if "hi" in tags else None),
        forced=not _FORCED.isdisjoint(tags),
        sdh=not _SDH.isdisjoint(tags) or (language is not None and "hi" in tags),
    )


def _language(tag: str) -> str | None:
    is_word = tag in _FLAGS or tag in _PLAIN_WORDS or not tag[:2].isalpha()
    return None if is_word else language_code(tag)


def _split_tags(stem: str, parent: str) -> tuple[str, list[str]]:
    """Split "Heat.en.sdh" into the video's stem and the lower-case tags after it."""
    tokens = list(_TOKEN.finditer(stem))
    title = squeezed(parse_release(parent).title)
    tags: list[str] = []
    video_end = len(stem)
    for index in range(len(tokens) - 1, max(len(tokens) - _MAX_TAGS, 0) - 1, -1):
        token = tokens[index]
        tag = token[0].lower()
        if squeezed(stem[: token.end()]) == title:
            break
        if tag.isdecimal() and len(tag) < 3:
            # "en.2" counts the English tracks; "2_English" is a track's place in its source.
            if index == 0 and tags:
                video_end = 0
            elif index < len(tokens) - 1:
                break
            continue
        before = tokens[index - 1] if index else None
        if not (tag in _FLAGS or (_language(tag) and _stands_apart(stem, before, token))):
            break
        tags.insert(0, tag)
        video_end = token.start()
    return (stem[:video_end].rstrip(" ._-,([") if tags else stem), tags


def _stands_apart(stem: str, before: re.Match[str] | None, token: re.Match[str]) -> bool:
    """Tell a language tag from a title's last word, as in "Dr. No" or "Let.It.Be"."""
    word = token[0]
    looks_like_tag = not word.istitle() or len(word) > 3 or word in ("En", "Eng")
    if before is None:
        return looks_like_tag
    gap = stem[before.end() : token.start()]
    if gap[:1] in (")", "]") or before[0].lower() in _FLAGS:
        return True
    if gap == "-" and word.isupper() and TECHNICAL.fullmatch(before[0]):
        return False  # A release group's name.
    if gap in (" ", ". ", ", "):
        return before[0][-1].isdecimal() or (word.isupper() and bool(_language(before[0].lower())))
    return looks_like_tag or not before[0].isalpha() or (gap == "." and " " in stem)
