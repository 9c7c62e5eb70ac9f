"""Language codes and names, as people and muxers write them, to ISO 639-2/T."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

# What ISO 639's tables lack: native names, and codes that subtitle sites or old muxers use.
# A code on the left is answered without loading those tables, which takes 60 ms.
_SPELLINGS = {
    "ara": "العربية",
    "ben": "বাংলা",
    "bul": "български",
    "cat": "català",
    "ces": "čeština český cz",
    "cym": "cymraeg",
    "dan": "dansk",
    "deu": "deutsch",
    "ell": "ελληνικά greek",
    "eng": "",
    "est": "eesti",
    "eus": "euskara",
    "fas": "فارسی farsi",
    "fin": "suomi",
    "fra": "français francais",
    "gle": "gaeilge",
    "glg": "galego",
    "heb": "עברית iw",
    "hin": "हिन्दी हिंदी",
    "hrv": "hrvatski scr",
    "hun": "magyar",
    "ind": "indonesia",
    "isl": "íslenska",
    "ita": "italiano",
    "jpn": "日本語 jp jap",
    "kor": "한국어",
    "lav": "latviešu",
    "lit": "lietuvių",
    "mkd": "македонски",
    "msa": "melayu",
    "nld": "nederlands vlaams flemish",
    "nno": "nynorsk",
    "nob": "bokmål bokmal",
    "nor": "norsk",
    "pol": "polski",
    "por": "português portugues brazilian pb pob ptbr",
    "ron": "română romana",
    "rus": "русский",
    "slk": "slovenčina",
    "slv": "slovenščina slovene",
    "spa": "español espanol castellano castilian latino esp ea spl",
    "sqi": "shqip",
    "srp": "српски srpski scc",
    "swe": "svenska",
    "tam": "தமிழ்",
    "tha": "ไทย",
    "tur": "türkçe turkce",
    "ukr": "українська",
    "urd": "اردو",
    "vie": "tiếng_việt",
    "zho": "中文 简体 繁體 简体中文 繁體中文 mandarin cantonese cmn yue chs cht zhs zht zt",
}
_CODES_BY_SPELLING = {
    spelling.replace("_", " "): code
    for code, spellings in _SPELLINGS.items()
    for spelling in (code, *spellings.split())
}
_NO_LANGUAGE = frozenset({"", "und", "mis", "zxx", "undetermined"})
_QUALIFIER = re.compile(r"[-_(,;]")
_SUBTAGS = re.compile(r"[a-z]{2,3}(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?", re.IGNORECASE)
# The words by which titles and subtitle sites tell a language's scripts and regions apart.
_VARIANTS = {
    "zho": {"Hans": "simplified|chs|zhs|简.*", "Hant": "traditional|cht|zht|zt|繁.*"},
    "srp": {"Latn": "latin|latinica", "Cyrl": "cyrillic|ћирилица"},
    "por": {"BR": "bra[sz]il.*|pb|pob|ptbr|br", "PT": "portugal|europe.*|iberian"},
    "spa": {"419": "latin.*|latam|ea|spl", "ES": "spain|españa|cast[ei]l.*|europe.*"},
    "fra": {"CA": "canad.*|qu[eé]b[eé]c.*|vfq", "FR": "france|parisian|vff"},
}
LANGUAGES_WITH_VARIANTS = frozenset(_VARIANTS)
_WORD = re.compile(r"[^\W_]+")


class Language(NamedTuple):
    code: str | None
    script: str | None = None  # ISO 15924: "Hant".
    region: str | None = None  # ISO 3166 or UN M49: "BR", "419".


@lru_cache(maxsize=1024)
def parse_language(text: str) -> Language | None:
    """Return the language, script and region of "pt-BR", "zht" or "Spanish (Latin America)"."""
    if (code := language_code(text)) is None:
        return None
    subtags = _SUBTAGS.fullmatch(text.strip())
    script, region = subtags.groups() if subtags else (None, None)
    stated = Language(code, script and script.title(), region and region.upper())
    return language_in_title(stated, text)


def language_in_title(language: Language, title: str | None) -> Language:
    """Add the script or region that a track's title names, if the language has neither."""
    if title and not (language.script or language.region):
        words = _WORD.findall(title.lower())
        for variant, pattern in _VARIANTS.get(language.code or "", {}).items():
            if any(re.fullmatch(pattern, word) for word in words):
                is_script = len(variant) == 4
                return Language(language.code, *((variant, None) if is_script else (None, variant)))
    return language


@lru_cache(maxsize=1024)
def language_code(text: str) -> str | None:
    """Return the code for "nl", "dut", "nl-BE", "Dutch" or "Nederlands"; None if unknown."""
    spelling = unicodedata.normalize("NFC", text).strip("\0 \t\r\n").lower()
    for candidate in (spelling, _QUALIFIER.split(spelling, 1)[0].strip()):
        if candidate in _NO_LANGUAGE:
            return None
        if code := _CODES_BY_SPELLING.get(candidate) or _iso_codes().get(candidate):
            return code
    return None


@cache
def language_name(code: str) -> str:
    """Return the English name of an ISO 639-2/T code, or else the code."""
    from iso639.datafile import load_file

    language = load_file("mapping_data")["pt2t"].get(code)
    return language["name"].partition(" (")[0].removeprefix("Modern ") if language else code


@cache
def _iso_codes() -> dict[str, str]:
    """Map the codes and English names of ISO 639-2. Part 3 would make most words a code."""
    from iso639.datafile import load_file

    codes = {}
    for code, language in load_file("mapping_data")["pt2t"].items():
        plain_name = language["name"].partition(" (")[0].lower()
        for spelling in (plain_name, language["pt1"], language["pt2b"], code):
            codes[spelling] = code
    return codes
