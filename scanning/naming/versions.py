"""The label that tells a version of a film or episode from its other versions."""

import re

from scanning.naming import words
from scanning.naming.releases import EDITION, TECHNICAL
from scanning.naming.text import WORD_END, WORD_START, spaced, without_brackets

PART = re.compile(
    rf"""{WORD_START} (?: (?!dvd[59]) (?:{words.DISC}|{words.PART}) [ ._-]?
                          (\d\d? | (?<![a-z]{{5}})[a-d])
                        | (\d) [ ]?of[ ]? \d ) {WORD_END}""",
    re.IGNORECASE | re.VERBOSE,
)
_VERSION_WORDS = re.compile(
    r"""(?: .*[ ](?:cut|edition|version|dub) (?:[ ,+]+|$) )?
        (?: (?: open[ ]matte | black[ ](?:and|&)[ ]white | b&w | colou?ri[sz]ed | workprint
              | (?:wide|full)[ ]?screen | [23]d | h?-?(?:sbs|tab|ou) | [sh]d | fhd | sdr | dv
              | dolby[ ]vision | dvd | vhs | web | [sd]ubbed | (?:un)?censored | restored
              | (?:\d{4}[ ])?(?:remaster|restoration) | fan[ ]?edit ) (?:[ ,+]+|$) )*""",
    re.IGNORECASE | re.VERBOSE,
)
_BRACKETED = re.compile(r"[\[(]([^\[\]()]+)[\])]")


def label_in(text: str) -> str | None:
    """Return the label in what follows " - ", without a part's number or a release's tags."""
    part = PART.search(text)
    text = text[: part.start() if part else None].rstrip(" -_.([")
    if whole := _BRACKETED.fullmatch(text):
        return whole[1]
    return text.partition("[")[0].partition("{")[0].strip(" -") or None


def label_after_year(rest: str) -> str | None:
    before, dash, after = rest.partition(" - ")
    return label_in(after) if dash and not TECHNICAL.search(without_brackets(before)) else None


def is_version_label(label: str) -> bool:
    """Tell "3D" or "Director's Cut" from the second half of a title."""
    others = TECHNICAL.sub("", EDITION.sub("", label)).strip(" -")
    return others.lower() == "the" != label.lower() or bool(_VERSION_WORDS.fullmatch(others))


def edition_in(rest: str) -> str | None:
    """Return the words, such as "Extended", by which a release names its cut."""
    match = EDITION.search(rest) if rest else None
    if match is None:
        return None
    found = spaced(match[0])
    return found.title().replace("'S", "'s") if found.isupper() or found.islower() else found


def joined_label(edition: str | None, label: str | None) -> str | None:
    if edition and label and edition.casefold() not in label.casefold():
        return f"{edition} - {label}"
    return label or edition
