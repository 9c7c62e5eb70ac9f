"""Folder libraries: every playable file stands for itself."""

from ister.catalog.kinds import LibraryType
from ister.media.formats import Medium
from scanning.naming.meanings import Meaning, Media
from scanning.naming.sidecars import extensions_of, interpret_sidecar

_PLAYABLE = extensions_of(Medium.VIDEO) | extensions_of(Medium.AUDIO) | extensions_of(Medium.IMAGE)


def interpret_file(folder: str, stem: str, extension: str) -> Meaning:
    if extension in _PLAYABLE:
        return Media(stem)
    return interpret_sidecar(LibraryType.FOLDER, folder, stem, extension)
