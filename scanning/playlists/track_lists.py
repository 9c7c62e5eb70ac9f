"""Gives each playlist file of a music library a playlist of its tracks, which players can open."""

from collections.abc import Mapping

from ister.catalog.models import Folder, ItemFile, Line, Playlist, PlaylistEntry
from ister.db import bulk
from ister.jobs.run import Run

_COLUMNS = ("file_id", "library_id", "name")
_ENTRY_COLUMNS = ("playlist_id", "item_id", "position")


def write_track_lists(run: Run, folders: Mapping[int, Folder]) -> None:
    """Bring the playlists in step with their lines. `folders` are by the playlist file's id.

    A file that names no track of this library, such as a list of radio stations, gets none.
    """
    library_id = run.directory.library_id
    in_order = Line.objects.filter(file__isnull=False).order_by("position")
    links = ItemFile.objects.filter(is_extra=False, item__library=library_id).order_by("start_ms")
    for file_ids in bulk.chunked([pk for pk, folder in folders.items() if not folder.missing], 200):
        with run.commit():
            lines = bulk.grouped(in_order, "folder", [folders[pk].pk for pk in file_ids], "file")
            tracks = bulk.grouped(links, "file", {f for own in lines.values() for f in own}, "item")
            listed = {
                pk: dict.fromkeys(track for file in lines[folders[pk].pk] for track in tracks[file])
                for pk in file_ids
            }
            stored = bulk.select(Playlist.objects.all(), "file", file_ids, *_COLUMNS, "pk")
            wanted = [(pk, library_id, folders[pk].name) for pk in file_ids if listed[pk]]
            bulk.reconcile(Playlist, _COLUMNS, stored, wanted, key_length=1)
            ids = dict(bulk.select(Playlist.objects.all(), "file", file_ids, "pk", "file_id"))
            old = bulk.select(PlaylistEntry.objects.all(), "playlist", ids, *_ENTRY_COLUMNS, "pk")
            entries = [
                (playlist_id, track_id, position)
                for playlist_id, file_id in ids.items()
                for position, track_id in enumerate(listed[file_id], 1)
            ]
            bulk.reconcile(PlaylistEntry, _ENTRY_COLUMNS, old, entries, key_length=2)
