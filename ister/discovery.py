"""Finds the modules through which a feature plugs in: its stages, checks and settings."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).parent.parent
PACKAGES = ("ister", "scanning", "metadata", "upload", "dlna")
_WITHOUT_PLUGINS = frozenset({"__pycache__", "management", "migrations", "static"})


def is_own(module_name: str) -> bool:
    return module_name.partition(".")[0] in PACKAGES


@cache
def modules_named(*names: str) -> tuple[ModuleType, ...]:
    """Import every module of the project that has one of these names."""
    wanted = {f"{name}.py" for name in names}
    found = []
    for package in PACKAGES:
        for folder, subfolders, files in os.walk(ROOT / package):
            subfolders[:] = sorted(set(subfolders) - _WITHOUT_PLUGINS)
            for file in sorted(wanted.intersection(files)):
                found.append(".".join((*Path(folder).relative_to(ROOT).parts, file[:-3])))
    return tuple(import_module(name) for name in found)
