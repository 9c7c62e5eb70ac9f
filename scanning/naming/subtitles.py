"""Which video a subtitle or audio file is for, and what its name says about the track."""

import re
from functools import lru_cache

from msgspec.structs import replace

from ister.media.languages import Language, language_code, language_in_title, parse_language
from scanning.naming.folders import SUBTITLE_FOLDERS, names_of
from scanning.naming.meanings import ExternalAudio, Subtitle, TrackFile
from scanning.naming.releases import TECHNICAL, parse_release
from scanning.naming.text import squeezed, word_set

_MAX_TAGS = 6
_SCRIPT = r"(?i:han[st]|latn|cyrl)"
_REGION = r"(?!HI|CC)[A-Z]{2}|(?i:419|br|pt|us|gb|cn|tw|hk|mx|ca|es|be)"
_REMARK = r"Bra[sz]il|Portugal|Spain|España|Latin America|Latinoamérica|Canada"
_TOKEN = re.compile(
    rf"""(?:[A-Za-z]{{2}}|por|spa|eng|fre|fra|chi|zho|srp)
         (?:[-_]{_SCRIPT}(?:[-_](?:{_REGION}))? | [-_](?:{_REGION})) (?![^\W_])
       | [^\s._,&()\[\]-]+ (?:[ ]\((?:{_REMARK.replace(" ", "[ ]")})\))?""",
    re.VERBOSE,
)
_FORCED = frozenset({"forced", "foreign", "forcé", "forzado", "forzati"})
_SDH = frozenset({"sdh", "cc", "hoh"})
_FLAGS = _FORCED | _SDH | {"default", "full", "utf8", "simplified", "traditional"}
# Codes of languages that are far rarer than the English word.
_PLAIN_WORDS = word_set(
    "am an as or so to art bad bat car day den fan got her him man map men new pro run sad sin son "
    "sun war"
)
# A language's code, and after it a title: "Heat.de.forced.Signs".
_TITLED = re.compile(r"\.([a-z]{2,3}(?:-\w{2,4})?)(?=(?:\.[^.\d][^.]*){1,3}$)")
_SOUND_TRACK_EXTENSIONS = word_set("ac3 eac3 ec3 dts dtshd thd truehd mka")
_EPISODE = re.compile(r"\d[ex]\d", re.IGNORECASE)


def interpret_track(kind: type[TrackFile], folder: str, stem: str) -> TrackFile:
    """Read a name without knowing the videos beside it, which may show a better split."""
    names = names_of(folder)
    end = _end_of_video_name(stem, names[-1] if names else "")
    video_stem, label = stem[:end].rstrip(" ._-,([") if end < len(stem) else stem, stem[end:]
    if len(names) > 1 and names[-2].lower() in SUBTITLE_FOLDERS:
        if _language(names[-1].lower()) and " " not in names[-1]:
            label = label or names[-1]
        else:
            video_stem = names[-1]
    return labelled(kind, video_stem or None, label)


def interpret_audio(folder: str, stem: str, extension: str) -> TrackFile | None:
    """Return the sound track that an audio file among videos is; None if it looks like music."""
    track = interpret_track(ExternalAudio, folder, stem)
    if extension in _SOUND_TRACK_EXTENSIONS or track.language or _EPISODE.search(stem):
        return track
    named, home = parse_release(stem), parse_release(folder.rpartition("/")[2])
    return track if named.is_certain or squeezed(named.title) == squeezed(home.title) else None


def labelled(kind: type[TrackFile], video_stem: str | None, label: str) -> TrackFile:
    """Read what follows a video's name, such as "de.forced.Signs"."""
    return replace(_read_label(kind, label), stem=video_stem)


@lru_cache(256)
def _read_label(kind: type[TrackFile], label: str) -> TrackFile:
    tags: list[str] = []
    titles: list[str] = []
    for field in label.split("."):
        words = [word.lower() for word in _TOKEN.findall(field)]
        if all(word in _FLAGS or _is_counter(word) or _language(word) for word in words):
            tags += words
        elif not (field.isdecimal() or TECHNICAL.search(field)):
            tags += [word for word in words if word in _FORCED or word in _SDH]
            titles.append(field.strip(" _-,"))
    title = " ".join(titles)
    # After another language "hi" says hearing impaired; alone it is Hindi.
    code = next((tag for tag in tags if tag != "hi" and _language(tag)), None)
    named = code or next((w for w in title.split() if len(w) > 3 and _language(w.lower())), None)
    language = parse_language(named or ("hi" if "hi" in tags else "")) or Language(None)
    return kind(
        None,
        *language_in_title(language, label),
        title or None,
        default="default" in tags,
        forced=not _FORCED.isdisjoint(tags),
        sdh=kind is Subtitle and (not _SDH.isdisjoint(tags) or bool(named and "hi" in tags)),
    )


def _language(tag: str) -> str | None:
    is_word = tag in _FLAGS or tag in _PLAIN_WORDS or not tag[:2].isalpha()
    return None if is_word else language_code(tag)


def _is_counter(tag: str) -> bool:
    return tag.isdecimal() and len(tag) < 3


def _end_of_video_name(stem: str, parent: str) -> int:
    """Return where "Heat" ends in "Heat.en.sdh"."""
    title = squeezed(parse_release(parent).title)
    for titled in _TITLED.finditer(stem):
        is_in_film_title = title.startswith(squeezed(stem[: titled.end()]))
        if (
            _language(titled[1])
            and not is_in_film_title
            and not TECHNICAL.search(stem, titled.end())
        ):
            return _start_of_tags(stem[: titled.end()], title)
    return _start_of_tags(stem, title)


def _start_of_tags(stem: str, title: str) -> int:
    tokens = list(_TOKEN.finditer(stem))
    start = len(stem)
    for index in range(len(tokens) - 1, max(len(tokens) - _MAX_TAGS, 0) - 1, -1):
        token = tokens[index]
        tag = token[0].lower()
        if squeezed(stem[: token.end()]) == title:
            break
        if _is_counter(tag):
            # "en.2" counts the English tracks; "2_English" is a track's place in its source.
            if index == 0 and start < len(stem):
                start = 0
            elif index < len(tokens) - 1:
                break
            continue
        before = tokens[index - 1] if index else None
        if not (tag in _FLAGS or (_language(tag) and _stands_apart(stem, before, token))):
            break
        start = token.start()
    return start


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
