"""Numbers and dates as people type them into tags and metadata files."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

from ister.media.text import distinct

_COUNT = re.compile(r"\s*#?0*(\d{1,9})(?:[.,]0+)?\s*(?:$|/|of\b)", re.ASCII)
_DECIMAL = re.compile(r"\s*#?(-?\d{1,9}(?:[.,]\d+)?)\s*(?:$|/|of\b)", re.ASCII)
_YEAR_FIRST = re.compile(
    r"([12]\d{3})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?|(\d\d)(\d\d))?(?:$|[T ]\d|Z|[+-]\d\d:)", re.ASCII
)
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)", re.ASCII)
_BETWEEN_NAMES = re.compile(r",? (?:&|and|/) |, ?(?! |[JS]r\b|Ph\.? ?D|M\.?D\b|I{2,3}\b)")
_MAX_DATE_LENGTH = 64


def parse_count(text: str | None) -> int | None:
    """Return the 3 of "03", "3/12" or "3 of 12"."""
    match = _COUNT.match(text) if text else None
    return int(match[1]) if match else None


def parse_decimal(text: str | None) -> float | None:
    match = _DECIMAL.match(text) if text else None
    return float(match[1].replace(",", ".")) if match else None


def iso_date(year: int, month: int | None = None, day: int | None = None) -> str:
    """Return as much of the date as is given and exists."""
    if not month or month > 12:
        return f"{year:04}"
    try:
        return date(year, month, day or 0).isoformat()
    except ValueError:
        return f"{year:04}-{month:02}"


def parse_date(text: str | None) -> str | None:
    """Return an ISO date as precise as the text is certain: 01/02/2024 gives only the year."""
    if not text:
        return None
    if match := _YEAR_FIRST.match(text):
        if match.lastindex == 1:
            return match[1]
        return iso_date(*(int(part) for part in match.groups() if part))
    year = _YEAR.search(text)
    if year is None or len(text) > _MAX_DATE_LENGTH:
        return None
    from dateutil import parser

    # A part that the text leaves out or leaves open differs between these two readings.
    # Dates with dots are day first wherever they are written.
    try:
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, ignoretz=True)
            for default, day_first in (
                (datetime(4, 1, 1), True),  # noqa: DTZ001
                (datetime(4, 3, 2), text.count(".") == 2),  # noqa: DTZ001
            )
        )
    except (ValueError, OverflowError):
        return year[0]
    if one.month != other.month or one.year != int(year[0]):
        return year[0]
    return iso_date(one.year, one.month, one.day if one.day == other.day else None)


def parse_isbn(text: str | None) -> str | None:
    """Return the digits of an ISBN, if the text is one and its check digit is right."""
    digits = re.sub(r"URN:|ISBN(?:-?1[03]:)?|[-:\s]", "", (text or "").upper())
    if re.fullmatch(r"97[89][0-9]{10}", digits):
        is_right = sum(int(d) * (3 if n % 2 else 1) for n, d in enumerate(digits)) % 10 == 0
    elif re.fullmatch(r"[0-9]{9}[0-9X]", digits):
        is_right = sum("0123456789X".index(d) * n for n, d in enumerate(digits, 1)) % 11 == 0
    else:
        return None
    return digits if is_right else None


def split_names(texts: Iterable[str | None]) -> tuple[str, ...]:
    """Return the people in texts such as "Ann Lee, Bo Ray & Cy Fox". "Lee, Ann" is one."""
    names: list[str] = []
    for part in (part for text in distinct(texts) for part in text.split(";")):
        several = _BETWEEN_NAMES.split(part.strip())
        names += several if all(" " in name for name in several) else [part]
    return distinct(names)


def details_of(**facts: object) -> dict[str, Any]:
    """Return `Description.details`: several names as one text, and nothing that is blank."""
    joined = {k: ", ".join(v) if isinstance(v, tuple) else v for k, v in facts.items()}
    return {key: value for key, value in joined.items() if value}
