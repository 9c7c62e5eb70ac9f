"""The least age that a rating such as "PG-13", "FSK 12" or "UK:15" stands for. Pure."""

import re
from functools import lru_cache

MAX_AGE = 21
# Each system's labels that are not just a number, in capitals and without spaces or hyphens.
# Where a system names no age, as for "PG", this is the age from which its guidance applies.
SYSTEMS: dict[str, dict[str, int]] = {
    "US": {"G": 0, "PG": 10, "R": 17, "X": 18, "XXX": 18, "TVY": 0, "TVG": 0, "TVY7FV": 7}
    | {"TVPG": 10, "TVMA": 17},
    "GB": {"U": 0, "UC": 0, "PG": 8},
    "IE": {"G": 0, "PG": 8},
    "CA": {"G": 0, "C": 0, "PG": 10, "R": 18, "A": 18},
    "AU": {"P": 0, "C": 0, "G": 0, "PG": 10, "M": 15, "MA": 15, "R": 18, "X": 18, "RC": 18},
    "NZ": {"G": 0, "PG": 10, "M": 16, "R": 18},
    "DE": {"OA": 0, "OHNEALTERSBESCHRÄNKUNG": 0, "KEINEJUGENDFREIGABE": 18},
    "FR": {"U": 0, "TP": 0, "TOUSPUBLICS": 0, "X": 18},
    "NL": {"AL": 0},
    "BE": {"AL": 0, "KT": 0, "KNT": 16},
    "ES": {"A": 0, "AI": 0, "APTA": 0, "TP": 0, "X": 18},
    "IT": {"T": 0},
    "PT": {"T": 0},
    "SE": {"BTL": 0},
    "NO": {"A": 0},
    "DK": {"A": 0},
    "FI": {"S": 0},
    "BR": {"L": 0, "LIVRE": 0},
    "MX": {"AA": 0, "A": 0, "B": 12, "C": 18, "D": 18},
    "IN": {"U": 0, "UA": 12, "A": 18, "S": 18},
    "JP": {"G": 0},
    "KR": {"ALL": 0},
    "ComicInfo": {"EARLYCHILDHOOD": 0, "EVERYONE": 0, "ALLAGES": 0, "KIDSTOADULTS": 6, "TEEN": 13}
    | {"M": 17, "MATURE": 17, "ADULT": 18, "ADULTSONLY": 18, "EXPLICIT": 18},
}
_COUNTRIES = {code: code for code in SYSTEMS} | {
    "USA": "US", "UNITED STATES": "US", "UK": "GB", "UNITED KINGDOM": "GB", "IRELAND": "IE",
    "CANADA": "CA", "AUSTRALIA": "AU", "NEW ZEALAND": "NZ", "GERMANY": "DE", "FRANCE": "FR",
    "NETHERLANDS": "NL", "BELGIUM": "BE", "SPAIN": "ES", "ITALY": "IT", "PORTUGAL": "PT",
    "SWEDEN": "SE", "NORWAY": "NO", "DENMARK": "DK", "FINLAND": "FI", "BRAZIL": "BR",
    "MEXICO": "MX", "INDIA": "IN", "JAPAN": "JP", "SOUTH KOREA": "KR",
}  # fmt: skip
_SEVERAL = re.compile(r"\s/\s|[,;|]|/(?=[^/:]+:)")
_REASONS = re.compile(r"\s(?:FOR|ON)\s.*|\(.*?\)", re.DOTALL)  # "Rated R for violence"
_COUNTRY = re.compile(r"([A-Z ]+):|(?!TV|PG|NC|MA|UA)([A-Z]{2})[-/]")
_NUMBER = re.compile(r"(?<!\d)\d{1,2}(?!\d)")


@lru_cache(maxsize=4096)
def least_age(rating: str, country: str = "US") -> int | None:
    """Return the age, or None for a text that is no rating, such as "NR".

    A label is read in the country that it names, or else in `country`. Any doubt that remains,
    as between several ratings, goes to the highest age.
    """
    parts = _SEVERAL.split(_REASONS.sub("", rating[:500].upper()))
    ages = (_age_of(part.strip(), country.upper()) for part in parts)
    return max((age for age in ages if age is not None), default=None)


def _age_of(text: str, country: str) -> int | None:
    if named := _COUNTRY.match(text):
        country, text = _COUNTRIES.get((named[1] or named[2]).strip(), ""), text[named.end() :]
    label = re.sub(r"\W", "", text.strip().removeprefix("RATED"))
    if label in SYSTEMS.get(country, ()):
        return SYSTEMS[country][label]
    ages = [system[label] for system in SYSTEMS.values() if label in system]
    return max(ages or [n for n in map(int, _NUMBER.findall(text)) if n <= MAX_AGE], default=None)
