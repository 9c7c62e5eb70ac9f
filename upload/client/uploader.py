"""One run of `ister upload`: choose the directory, preview, start or resume, send, sum up."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from ister.errors import IsterError
from ister.storage.names import from_disk, legible
from upload.client import display
from upload.client.sending import holds_stored_bytes, send_files
from upload.client.server import RefusalError, Server
from upload.client.source import Note, UploadSource, read_source
from upload.messages import (
    Destination,
    EntryStatus,
    FileStatus,
    PlannedFile,
    Preview,
    Resumption,
    SessionReport,
    SessionStatus,
    UploadPlan,
)

T = TypeVar("T")


@dataclass
class Uploader:
    server: Server
    say: Callable[[str], None]
    source: Path
    library: str | None
    parent: str
    name: str | None  # None: the source folder's own.
    overwrite: bool
    parallel: int

    def __post_init__(self) -> None:
        self._location = Path(os.path.abspath(self.source.expanduser()))  # noqa: PTH100
        self._destination = _choose(self.server.ask("directories", list[Destination]), self.library)
        own_name = self._location.name if self._location.is_dir() else ""
        self._root_name = legible(from_disk(own_name if self.name is None else self.name))
        self._parent = legible(from_disk(self.parent))
        place = (self.server.url, self._destination.id, self._parent, self._root_name)
        self._note = Note(os.fsencode(self._location), *place)

    def preview(self) -> None:
        self._show_preview(self._plan(self._read()), in_full=True)

    def abort(self) -> None:
        if not (session := self._unfinished()):
            raise IsterError("No upload of this source to that place is unfinished.")
        self._abort(session)
        self.say("Aborted. The files that were complete stay.")

    def upload(self) -> None:
        source = self._read()
        session = self._resumed(source) or self._started(source)
        if session is None:
            return
        with display.progress_bar(session) as advance:
            send = partial(send_files, self.server, session, source.files, self.parallel, advance)
            try:
                problems = self._at_its_node(send)
            except (IsterError, OSError) as error:
                cause = str(error).rstrip(".")
                raise IsterError(f"{cause}. Run the same command again to go on.") from error
        self._sum_up(
            self.server.insist(f"sessions/{session.session_id}", SessionReport),
            session.turn,
            problems,
        )

    def _read(self) -> UploadSource:
        source = read_source(self._location)
        for path, problem in source.problems:
            self.say(f"{path} -> left out ({problem})")
        if not source.files:
            raise IsterError(f"{self._location} holds no files.")
        return source

    def _plan(self, source: UploadSource) -> UploadPlan:
        files = [PlannedFile(path, file.size) for path, file in source.files.items()]
        place = (self._parent, self._root_name)
        return UploadPlan(self._destination.id, files, *place, self.overwrite, skip_empty=True)

    def _show_preview(self, plan: UploadPlan, in_full: bool) -> Preview:
        preview = self.server.ask("preview", Preview, plan)
        names = (self._destination.path, self._parent, self._root_name)
        self.say(f"Into {'/'.join(filter(None, names))}")
        for line in display.preview_lines(preview, in_full=in_full):
            self.say(line)
        return preview

    def _unfinished(self) -> SessionReport | None:
        if not (session_id := self._note.read()[0]):
            return None
        try:
            session = self.server.ask(f"sessions/{session_id}", SessionReport)
        except RefusalError as error:
            if error.status != 404:
                raise
            return None
        return session if session.status is SessionStatus.ACTIVE else None

    def _resumed(self, source: UploadSource) -> SessionReport | None:
        if not (session := self._unfinished()):
            return None
        if (self._note.read()[1], session.overwrite) != (source.digest, self.overwrite):
            self.say("The files or options have changed, so the unfinished files start over.")
            self._abort(session)
            return None
        self.say(f"Resuming the upload {session.session_id}.")
        changed = [
            file
            for file in session.files
            if file.stored and not holds_stored_bytes(file, source.files[file.relative_path])
        ]
        for file in changed:
            self.say(f"{file.relative_path} -> starts over (It is not the file that was begun.)")
        route, asked = f"sessions/{session.session_id}/resume", [file.file_id for file in changed]
        return self._at_its_node(
            lambda: self.server.insist(route, SessionReport, Resumption(asked))
        )

    def _started(self, source: UploadSource) -> SessionReport | None:
        plan = self._plan(source)
        preview = self._show_preview(plan, in_full=False)
        statuses = {entry.status for entry in preview.entries}
        if not preview.upload_files:
            if EntryStatus.EXISTS not in statuses or EntryStatus.BUSY in statuses:
                raise IsterError("Nothing can be sent. The lines above say why.")
            self.say("Nothing to send. --overwrite replaces the files that are there.")
            return None
        session = self._at_its_node(lambda: self.server.ask("sessions", SessionReport, plan))
        self._note.write(session.session_id, source.digest)
        return session

    def _abort(self, session: SessionReport) -> SessionReport:
        route = f"sessions/{session.session_id}/abort"
        session = self._at_its_node(lambda: self.server.ask(route, SessionReport, b""))
        self._note.remove()
        return session

    def _at_its_node(self, act: Callable[[], T]) -> T:
        """Call the directory's node. Try the given address first: a proxy may hide the node's."""
        try:
            return act()
        except RefusalError as error:
            if error.status != 421 or not self._destination.node_url:
                raise
        self.server.url = self._destination.node_url
        return act()

    def _sum_up(self, session: SessionReport, turn: int, problems: dict[str, str]) -> None:
        if session.turn != turn:
            raise IsterError("This upload was resumed elsewhere, and goes on there.")
        if session.status is SessionStatus.ACTIVE:
            session = self._abort(session)  # Frees the place and the paths for the next run.
        self._note.remove()
        sent = [file for file in session.files if file.status is FileStatus.COMPLETED]
        failed = [file for file in session.files if file.status is FileStatus.FAILED]
        for file in session.files:
            if file.status is FileStatus.SKIPPED:
                self.say(f"{file.relative_path} -> skipped (It appeared there meanwhile.)")
        for file in failed:
            cause = problems.get(file.relative_path, "Its game or its upload was left unfinished.")
            self.say(f"{file.relative_path} -> failed ({cause})")
        self.say(f"Uploaded {display.amount(len(sent), sum(file.size for file in sent))}.")
        if failed:
            raise IsterError(f"{len(failed):,} failed. Run the same command again to send those.")


def _choose(destinations: list[Destination], wanted: str | None) -> Destination:
    """Return the directory that `wanted` names, or else one of the library of that name."""
    name = (wanted or "").casefold()
    writable = [place for place in destinations if place.writable]
    fitting = (
        [place for place in destinations if place.name.casefold() == name]
        or [place for place in destinations if place.library_name.casefold() == name]
        if wanted
        else writable
    )
    fitting = [place for place in fitting if place.writable] or fitting
    if len(fitting) == 1:
        return fitting[0]
    if not writable:
        raise IsterError("The server has no directory that it can write to. Add a library there.")
    names = ", ".join(f'"{place.name}"' for place in fitting or writable)
    raise IsterError(f"Say where the files go with --library, as one of: {names}.")
