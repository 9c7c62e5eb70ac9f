"""Language codes and names, as people and muxers write them, to ISO 639-2/T."""

import re
import unicodedata
from functools import cache, lru_cache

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
    "por": "português portugues brazilian pob ptbr",
    "ron": "română romana",
    "rus": "русский",
    "slk": "slovenčina",
    "slv": "slovenščina slovene",
    "spa": "español espanol castellano castilian latino esp",
    "sqi": "shqip",
    "srp": "српски srpski scc",
    "swe": "svenska",
    "tam": "தமிழ்",
    "tha": "ไทย",
    "tur": "türkçe turkce",
    "ukr": "українська",
    "urd": "اردو",
    "vie": "tiếng_việt",
    "zho": "中文 简体 繁體 简体中文 繁體中文 mandarin cantonese cmn yue chs cht",
}
_CODES_BY_SPELLING = {
    spelling.replace("_", " "): code
    for code, spellings in _SPELLINGS.items()
    for spelling in (code, *spellings.split())
}
_NO_LANGUAGE = frozenset({"", "und", "mis", "zxx", "undetermined"})
_QUALIFIER = re.compile(r"[-_(,;]")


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
def _iso_codes() -> dict[str, str]:
    """Map the codes and English names of ISO 639-2. Part 3 would make most words a code."""
    from iso639.datafile import load_file

    codes = {}
    for code, language in load_file("mapping_data")["pt2t"].items():
        plain_name = language["name"].partition(" (")[0].lower()
        for spelling in (plain_name, language["pt1"], language["pt2b"], code):
            codes[spelling] = code
    return codes
