"""The operating system's reports of changes in a folder tree."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any


def changes_in(root: Path, *, recursive: bool) -> Iterator[set[tuple[Any, str]]]:
    """Yield what changed, or nothing, twice a second. Raises OSError at the limit on watches."""
    import watchfiles

    watch = partial(
        watchfiles.watch,
        watch_filter=None,
        debounce=500,
        step=250,
        rust_timeout=500,
        yield_on_timeout=True,
        recursive=recursive,
    )
    try:
        yield from watch(root)
    except PermissionError:
        # A watch ends its descent at the first closed folder, such as lost+found. So each branch
        # gets its own; and since the option hides every error, they are first tried without it.
        forks, branches = _around_closed_folders(root)
        if not (recursive and forks):
            raise
        if branches:
            next(watch(*branches))
        yield from watch(*forks, *branches, ignore_permission_denied=True)


def _around_closed_folders(root: Path) -> tuple[list[Path], list[Path]]:
    """Return the folders that have a closed one below them, and their wholly open subfolders."""
    closed: list[OSError] = []
    readable = [Path(folder) for folder, _, _ in os.walk(root, onerror=closed.append)]
    above = {folder for error in closed for folder in Path(error.filename).parents}
    forks = [folder for folder in readable if folder in above]
    return forks, [folder for folder in readable if folder.parent in above and folder not in above]
