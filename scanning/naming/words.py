"""The words for a season, an episode, a disc and a part, by language."""

import re
from typing import NamedTuple


class _Words(NamedTuple):
    season: str
    episode: str
    disc: str = ""
    part: str = ""
    specials: str = ""  # Folder names, without their spaces.


_LANGUAGES = {
    "Arabic": _Words("الموسم موسم", "الحلقة حلقة"),
    "Bulgarian": _Words("сезон", "епизод"),
    "Catalan": _Words("temporada", "episodi capítol"),
    "Chinese": _Words("", "", "光盘 光碟 碟", "", "特别篇 特別篇 番外"),
    "Croatian, Serbian": _Words("sezona сезона", "epizoda епизода"),
    "Czech, Slovak": _Words("řada sezóna séria", "díl diel epizóda", "", "část", "speciály"),
    "Danish": _Words("sæson saeson", "afsnit"),
    "Dutch": _Words("seizoen reeks", "aflevering afl", "schijf", "deel"),
    "English": _Words(
        "season series",
        "episode ep eps",
        "cd disc disk dvd",
        "part pt",
        "special specials sp sps ova ovas oad",
    ),
    "Estonian": _Words("hooaeg", "episood"),
    "Finnish": _Words("kausi tuotantokausi", "jakso", "levy", "", "erikoisjaksot"),
    "French": _Words("saison", "épisode ép", "disque disq", "partie", "spéciaux épisodesspéciaux"),
    "German": _Words("staffel", "folge", "platte", "teil", "sonderfolgen spezial"),
    "Greek": _Words("σεζόν κύκλος", "επεισόδιο", "δίσκος"),
    "Hebrew": _Words("עונה", "פרק"),
    "Hindi": _Words("सीज़न सीजन", "एपिसोड"),
    "Hungarian": _Words("évad evad", "rész epizód", "lemez"),
    "Icelandic": _Words("þáttaröð sería", "þáttur"),
    "Indonesian": _Words("musim", "episod"),
    "Italian": _Words("stagione", "episodio puntata", "disco", "parte", "speciali"),
    "Japanese": _Words("シーズン", "エピソード", "ディスク", "", "特別編"),
    "Korean": _Words("시즌", "에피소드", "디스크", "", "스페셜"),
    "Latvian, Lithuanian": _Words("sezona sezonas", "sērija serija"),
    "Norwegian": _Words("sesong seson", "episode"),
    "Persian": _Words("فصل", "قسمت"),
    "Polish": _Words("sezon", "odcinek odc", "dysk płyta", "część", "odcinkispecjalne"),
    "Portuguese": _Words("temporada", "episódio capítulo", "disco", "parte", "especiais"),
    "Romanian": _Words("sezonul", "episodul", "discul", "partea"),
    "Russian": _Words("сезон", "серия эпизод выпуск", "диск", "часть", "спецвыпуски"),
    "Spanish": _Words("temporada temp", "episodio capítulo capitulo", "", "", "especiales"),
    "Swedish": _Words("säsong sasong", "avsnitt", "skiva", "", "specialavsnitt"),
    "Thai": _Words("ซีซั่น ซีซัน", "ตอนที่ ตอน"),
    "Turkish": _Words("sezon", "bölüm bolum", "", "", "özelbölümler"),
    "Ukrainian": _Words("сезон", "серія епізод", "диск", "частина"),
    "Vietnamese": _Words("mùa phần", "tập"),
}


def _all(kind: str) -> frozenset[str]:
    return frozenset(word for words in _LANGUAGES.values() for word in getattr(words, kind).split())


def _pattern(kind: str) -> str:
    """Return a pattern for any of the words, grouped by first letter, which is much faster."""
    words = sorted(_all(kind), key=lambda word: (-len(word), word))
    branches = (
        f"{first}(?:{'|'.join(re.escape(word[1:]) for word in words if word[0] == first)})"
        for first in sorted({word[0] for word in words})
    )
    return f"(?:{'|'.join(branches)})"


SEASON, EPISODE, DISC, PART = map(_pattern, ("season", "episode", "disc", "part"))
SPECIALS = _all("specials")
