"""What the address in a .strm file leads to, under the rules for a playlist's entries."""

from ister.catalog.kinds import LibraryType
from ister.catalog.models import Directory, File
from ister.media.formats import FORMATS
from ister.storage.base import StorageKind
from ister.storage.names import legible
from scanning.playlists.entries import BARE_STREAM, Sorted, sort_entries, why_not_found
from scanning.playlists.loading import Loaded
from scanning.playlists.local_files import LocalFiles
from scanning.playlists.parsing import ParsedPlaylist, PlaylistEntry


def strm_entry(directory: Directory, file: File, base: str, files: LocalFiles) -> Sorted:
    """Return the file's one row, titled like the file, or why it has none. Nothing is fetched."""
    entry = PlaylistEntry(file.facts.references[0], legible(file.name).rpartition(".")[0])
    public_only = directory.kind != StorageKind.LOCAL
    loaded = Loaded(ParsedPlaylist((entry,)), base, public_only, "", "")
    is_sound = directory.library_type in (LibraryType.MUSIC, LibraryType.BOOK)
    found = sort_entries(loaded, files, BARE_STREAM if is_sound else FORMATS["mp4"])
    found.rows |= {target: nested.row for target, nested in found.nested.items()}  # HLS.
    found.skipped += [(target, why_not_found(target, files)) for target in found.not_found]
    return found
