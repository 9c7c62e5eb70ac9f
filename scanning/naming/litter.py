"""Files and folders that no library wants, whatever its type."""

from scanning.naming.meanings import Ignored
from scanning.naming.text import word_set

MAX_DEPTH = 64
MAX_NAME_CHARS = 512
MAX_PATH_BYTES = 2000  # PostgreSQL indexes no value much longer.

TOO_DEEP = Ignored("too-deep", f"More than {MAX_DEPTH} folders deep. Move it higher up.")
TOO_LONG = Ignored("too-long", f"A name has over {MAX_NAME_CHARS} characters. Shorten it.")
PATH_TOO_LONG = Ignored(
    "path-too-long", f"The path is over {MAX_PATH_BYTES} bytes. Shorten a folder."
)
NO_NAME = Ignored("no-name", "The path names no file. Give a file's path inside the library.")
_HIDDEN_FILE = Ignored("hidden", "The name starts with a dot, which hides it. Remove the dot.")
_SYSTEM_FILE = Ignored("system", "An operating system's own file, not media. Nothing to fix.")
_IGNORE_FILE = Ignored("system", "It hides its folder, or what its patterns match. Nothing to fix.")
_UNFINISHED = Ignored(
    "unfinished", "An unfinished download. It is picked up once it has its final name."
)

_SYSTEM_FOLDERS = word_set(
    "@eadir|@recycle|@recently-snapshot|@__thumb|@tmp|@sharebin|@transcode|#recycle|#snapshot|"
    "$recycle.bin|recycler|system volume information|lost+found|__macosx|network trash folder|"
    "temporary items|plex versions",
    separator="|",
)
_SYSTEM_FILES = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini"})
_IGNORE_FILES = frozenset({".ignore", ".nomedia", ".plexignore"})
_UNFINISHED_EXTENSIONS = word_set(
    "part partial crdownload download opdownload filepart tmp !qb !ut aria2"
)


def _is_hidden(name: str) -> bool:
    # An ellipsis starts a title: "...And Justice for All".
    return name.startswith(".") and not (name.startswith("...") and name.strip("."))


def is_too_long(path: str) -> bool:
    return len(path.encode(errors="replace")) > MAX_PATH_BYTES


def litter_folder(name: str) -> Ignored | None:
    lowered = name.lower()
    if len(name) > MAX_NAME_CHARS:
        return TOO_LONG
    if lowered in _SYSTEM_FOLDERS or lowered.startswith(".trash") or lowered.endswith(".trickplay"):
        return Ignored(
            "system",
            f'"{name}" is a trash folder or one that another program keeps for itself. '
            "Move media out of it.",
        )
    if _is_hidden(name):
        return Ignored(
            "hidden", f'The folder "{name}" starts with a dot, which hides it. Remove the dot.'
        )
    if name.startswith(("_UNPACK_", "_FAILED_")):
        return _UNFINISHED
    return None


def litter_file(name: str, extension: str) -> Ignored | None:
    if len(name) > MAX_NAME_CHARS:
        return TOO_LONG
    if name[:1] == "." and _is_hidden(name):
        if is_ignore_file(name):
            return _IGNORE_FILE
        return _SYSTEM_FILE if name.lower().startswith(("._", ".ds_store")) else _HIDDEN_FILE
    if extension in ("db", "ini") and name.lower() in _SYSTEM_FILES:
        return _SYSTEM_FILE
    return _UNFINISHED if extension in _UNFINISHED_EXTENSIONS else None


def is_ignore_file(name: str) -> bool:
    return name.lower() in _IGNORE_FILES


def is_litter(name: str, *, is_folder: bool) -> bool:
    """Say whether systems leave such a name behind, as they do in an unmounted mount point."""
    why = litter_folder(name) if is_folder else litter_file(name, name.rpartition(".")[2].lower())
    return why is not None and why.cause in ("system", "hidden")
