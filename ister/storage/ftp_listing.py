"""Read the three forms in which FTP servers list a folder: MLSD, Unix and DOS."""

import re
from calendar import timegm
from dataclasses import dataclass
from time import gmtime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY_S = 86_400

_MLSD = re.compile(r"(?P<facts>(?:[^=;\s]++=[^;]*+;)+?) (?P<name>.+)")
_UNIX = re.compile(
    r"""(?P<type>[-dlbcps]) [-rwxsStTlL]{9} \S? (?: \s++ \S++ ){1,6}? \s++ (?P<size>\d{1,18}) \s++
        (?: (?P<month>[^\d\s]++) \s++ (?P<day>\d\d?) \s++ (?: (?P<year>\d{4}) | (?=\d\d?:) )
          | (?P<iso_year>\d{4}) - (?P<iso_month>\d\d) - (?P<iso_day>\d\d) \s++ )
        (?: (?P<hour>\d\d?) : (?P<minute>\d\d) )? [ ] (?P<name>.+)""",
    re.VERBOSE | re.ASCII,
)
_DOS = re.compile(
    r"""(?P<month>\d\d) [-/] (?P<day>\d\d) [-/] (?P<year>\d{4}|\d\d) \s++
        (?P<hour>\d\d?) : (?P<minute>\d\d) (?: \s? (?P<half>[AP]M) )? \s++
        (?: <(?:DIR|JUNCTION)> | (?P<size>\d[\d,.]{0,17}) ) \s++ (?P<name>.+)""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)
_STAMP = re.compile(r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)", re.ASCII)
_TOTAL = re.compile(r"total\s+[\d.,]+\w?\s*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Listed:
    name: str
    is_folder: bool | None  # None: a link or a bare name, and only asking the server can tell
    size: int = 0
    modified_s: int = 0


def parse_listing(listing: bytes, now_s: float) -> list[Listed]:
    """Return a folder's children. A name that is not UTF-8 keeps its bytes, as surrogates."""
    children = []
    for line in listing.decode(errors="surrogateescape").split("\n"):
        child = _parse_line(line.removesuffix("\r"), now_s)
        if child and child.name not in ("", ".", "..") and not {"/", "\0"} & set(child.name):
            children.append(child)
    return children


def _parse_line(line: str, now_s: float) -> Listed | None:
    if match := _MLSD.fullmatch(line):
        return _from_mlsd(match)
    if match := _UNIX.fullmatch(line):
        return _from_unix(match, now_s)
    if match := _DOS.fullmatch(line):
        return _from_dos(match)
    if _TOTAL.fullmatch(line):
        return None
    return Listed(line.removesuffix("/"), line.endswith("/") or None)


def _from_mlsd(match: re.Match[str]) -> Listed | None:
    facts = dict(fact.partition("=")[::2] for fact in match["facts"].lower().split(";"))
    kind, size = facts.get("type"), facts.get("size", "")
    if kind in ("cdir", "pdir"):
        return None
    stamp = _STAMP.match(facts.get("modify", ""))
    modified_s = _epoch_s(*map(int, stamp.groups())) if stamp else 0
    if kind == "file" and size.isdecimal() and len(size) < 19:
        return Listed(match["name"], False, int(size), modified_s)
    return Listed(match["name"], kind == "dir" or None, 0, modified_s)


def _from_unix(match: re.Match[str], now_s: float) -> Listed | None:
    time_of_day = int(match["hour"] or 0), int(match["minute"] or 0)
    if match["iso_year"]:
        date = map(int, match.group("iso_year", "iso_month", "iso_day"))
        modified_s = _epoch_s(*date, *time_of_day, 0)
    else:
        name = match["month"][:3].lower()
        rest = (_MONTHS.index(name) + 1 if name in _MONTHS else 0, int(match["day"]), *time_of_day)
        year = int(match["year"] or gmtime(now_s + _DAY_S).tm_year)
        modified_s = _epoch_s(year, *rest, 0)
        if not match["year"] and modified_s > now_s + _DAY_S:  # no year means the past months
            modified_s = _epoch_s(year - 1, *rest, 0)
    if match["type"] == "l":
        return Listed(match["name"].partition(" -> ")[0], None, 0, modified_s)
    if match["type"] == "d":
        return Listed(match["name"].removesuffix("/"), True, 0, modified_s)
    if match["type"] == "-":
        return Listed(match["name"], False, int(match["size"]), modified_s)
    return None


def _from_dos(match: re.Match[str]) -> Listed:
    year, month, day, hour, minute = map(int, match.group("year", "month", "day", "hour", "minute"))
    if year < 100:
        year += 2000 if year < 70 else 1900
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].upper() == "PM" else 0)
    size = int(re.sub("[,.]", "", match["size"] or "0"))
    modified_s = _epoch_s(year, month, day, hour, minute, 0)
    return Listed(match["name"], match["size"] is None, size, modified_s)


def _epoch_s(*parts: int) -> int:
    year, month = parts[:2]
    return timegm(parts) if 1970 <= year <= 2200 and 1 <= month <= 12 else 0
