"""Videos that are not the film or episode itself: extras and samples."""

import re
from functools import lru_cache

from scanning.naming.advice import THEME
from scanning.naming.folders import EXTRA_FOLDERS, extras_depth, names_of
from scanning.naming.meanings import Extra, Ignored
from scanning.naming.releases import TECHNICAL, Release, parse_release
from scanning.naming.text import CACHED_FOLDERS, spaced, squeezed

_SAMPLE = Ignored(
    "sample", 'A preview of a release. Take "sample" out of the name if it is the whole video.'
)
_IN_SAMPLE_FOLDER = Ignored(
    "sample", "A Sample folder holds previews. Rename the folder if it holds whole videos."
)
_SAMPLE_NAME = re.compile(r"(?:^!?|\S[-._]|[)\]] (?:- )?|\d[pi]? |[(\[])sample[-_ ]?\d?[)\]]?$")
_SAMPLE_OF_RELEASE = re.compile(r"^sample[-_]|(?:\d|\d[pi])[._-]sample[._-]")
_SAMPLE_FOLDERS = frozenset({"sample", "samples"})
_LAST_WORD = re.compile(r"(?<![^\W_])([^\W_]*)(^|[ ._-])([^\W\d_]+)$")
_ARTICLE = re.compile(r"an?|the|my|our|your|his|her|their|of|in|no|free", re.IGNORECASE)

_SUFFIXES = {
    **EXTRA_FOLDERS,
    **{word: word for word in ("interview", "scene", "short", "clip")},
    "teaser": "trailer",
    "deletedscene": "deleted-scene",
}
# These also end titles and the names of release groups.
_AMBIGUOUS_SUFFIXES = frozenset({"scene", "short", "clip", "other", "others", "extra", "interview"})
_SUFFIX = re.compile(r"(?<=\S)-([A-Za-z]+) ?\d{0,2}$")
_LABEL_WORD = re.compile("trailer|teaser|featurette|scene|making")  # Far quicker than _LABEL.
_LABEL = re.compile(
    r"(?:^|\) -? ?|\d{4}[ ._])(?:(?:official|theatrical|teaser)[ ._])?"
    r"(trailer|teaser|featurette|behind.the.scenes|deleted.scenes?|making.of)[ ._-]?\d{0,2}"
    r"(?:$|[ ._]\d{3,4}p| [(\[](?!\d{4}))|(?<!the)[._](trailer)\d?$"
)


def interpret_side_video(folder: str, stem: str) -> Extra | Ignored | None:
    """Return what a video is if its own name says that it is not the main one."""
    if folder and stem.lower() == "theme" and "theme" not in folder.lower():
        return THEME
    found = _by_name(stem)
    if found is None or not (word := _LAST_WORD.search(stem)):
        return found
    return None if _ends_a_title(parse_release(folder.rpartition("/")[2]), word) else found


def _ends_a_title(home: Release, word: re.Match[str]) -> bool:
    """Tell "Blood.Sample" and "Life.in.a.Trailer" from "Heat.Sample" in the folder of Heat."""
    stem, (before, gap, last) = word.string, word.groups()
    title = squeezed(home.title)
    if title == squeezed(stem):
        return bool(before or home.year)
    is_in_films_folder = home.year and not any(map(str.isdecimal, stem))
    if is_in_films_folder or gap == "-" or title == squeezed(stem[: word.start(2)]):
        return False
    # Release groups write the word in lower case, or after a year or technical words.
    is_release = parse_release(stem).year or TECHNICAL.search(stem)
    is_capitalised = last.istitle() and before.istitle() and before.isalpha()
    return bool(_ARTICLE.fullmatch(before) or (is_capitalised and not is_release))


def _by_name(stem: str) -> Extra | Ignored | None:
    lowered = stem.lower()
    if "sample" in lowered and (
        _SAMPLE_NAME.search(lowered)
        or (
            _SAMPLE_OF_RELEASE.search(lowered)
            and TECHNICAL.search(lowered)
            and not stem.startswith("Sample_")
        )
    ):
        return _SAMPLE
    if (suffix := _SUFFIX.match(stem, max(stem.rfind("-"), 0))) and suffix[1].lower() in _SUFFIXES:
        word, title = suffix[1], stem[: suffix.start()]
        is_slug = "-" in title and " " not in title
        if word.lower() not in _AMBIGUOUS_SUFFIXES or (word.islower() and not is_slug):
            return Extra(spaced(title) or stem, _SUFFIXES[word.lower()])
    if _LABEL_WORD.search(lowered) and (label := _LABEL.search(lowered)):
        return Extra(spaced(stem), _SUFFIXES.get(squeezed(label[1] or label[2]), "other"))
    return None


@lru_cache(CACHED_FOLDERS)
def in_sample_folder(folder: str) -> Ignored | None:
    """Say whether the folder holds previews. One with seasons in it is a show."""
    *above, last = folder.lower().split("/")
    is_inside = not _SAMPLE_FOLDERS.isdisjoint(above[1:]) and not last[-1:].isdecimal()
    return _IN_SAMPLE_FOLDER if last in _SAMPLE_FOLDERS or is_inside else None


@lru_cache(CACHED_FOLDERS)
def extras_category(folder: str) -> str | None:
    """Return what kind of extras a folder holds, if it holds any."""
    names = names_of(folder)
    depth = extras_depth(names)
    if depth is None:
        return None
    return next(EXTRA_FOLDERS[name] for name in map(squeezed, names[::-1]) if name in EXTRA_FOLDERS)
