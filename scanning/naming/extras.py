"""Videos that are not the film or episode itself: extras, samples and disc menus."""

import re
from functools import lru_cache

from scanning.naming.folders import EXTRA_FOLDERS, extras_depth, names_of
from scanning.naming.meanings import Extra, Ignored
from scanning.naming.releases import TECHNICAL
from scanning.naming.text import CACHED_FOLDERS, spaced, squeezed

_SAMPLE = Ignored(
    "sample", 'A preview of a release. Take "sample" out of the name if it is the whole video.'
)
_IN_SAMPLE_FOLDER = Ignored(
    "sample", "A Sample folder holds previews. Rename the folder if it holds whole videos."
)
_DISC_MENU = Ignored("disc-menu", "A DVD's menu, not its film. Nothing to fix.")
_DISC_MENU_NAME = re.compile(r"video_ts|vts_\d\d_0")
_SAMPLE_NAME = re.compile(r"(?:^!?|\S[-._]|[)\]] (?:- )?|\d[pi]? |[(\[])sample[-_ ]?\d?[)\]]?$")
_SAMPLE_OF_RELEASE = re.compile(r"^sample[-_]|(?:\d|\d[pi])[._-]sample[._-]")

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


def interpret_side_video(stem: str) -> Extra | Ignored | None:
    """Return what a video is if its own name says that it is not the main one."""
    lowered = stem.lower()
    if "sample" in lowered and (
        _SAMPLE_NAME.search(lowered)
        or (_SAMPLE_OF_RELEASE.search(lowered) and TECHNICAL.search(lowered))
    ):
        return _SAMPLE
    if _DISC_MENU_NAME.fullmatch(lowered):
        return _DISC_MENU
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
    names = folder.lower().split("/")
    return _IN_SAMPLE_FOLDER if "sample" in names or "samples" in names else None


@lru_cache(CACHED_FOLDERS)
def extras_category(folder: str) -> str | None:
    """Return what kind of extras a folder holds, if it holds any."""
    names = names_of(folder)
    depth = extras_depth(names)
    if depth is None:
        return None
    return next(EXTRA_FOLDERS[name] for name in map(squeezed, names[::-1]) if name in EXTRA_FOLDERS)
