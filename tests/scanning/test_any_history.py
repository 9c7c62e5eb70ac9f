"""Whatever happens to files and folders, every work keeps its own user data.

For a longer hunt: ISTER_TEST_SEEDS=50.
"""

import itertools
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from ister.catalog.models import Item, Library, Playlist, PlaylistEntry, Rating, WatchStatus
from tests.scanning.test_moves import snapshot
from tests.support.catalog import run, scan
from tests.support.media import write_audio, write_bytes, write_video

SEEDS = range(int(os.environ.get("ISTER_TEST_SEEDS", "1")))
TITLES = [a + b for a in ("Har", "Pie", "Qua", "Tid", "Wei") for b in ("bon", "dle", "mer", "sk")]
WORKS, DISKS = st.integers(0, 3), st.sampled_from("abc")


@dataclass
class Work:
    number: int
    disk: str
    name: int
    version: int = 0


class Household(RuleBasedStateMachine):
    def __init__(self, kind, user, folder):
        super().__init__()
        self.transaction = transaction.atomic()
        self.transaction.__enter__()
        self.kind, self.root = kind, Path(tempfile.mkdtemp(dir=folder))
        self.libraries = {"a": "One", "b": "One", "c": "Two"}
        self.removed, self.offline = set(), set()
        self.names = itertools.cycle(range(len(TITLES)))
        self.works = [Work(n, disk, next(self.names)) for n, disk in enumerate("aabc")]
        for disk in self.libraries:
            write_bytes(self.root / disk / "keep.txt", b"The root is never empty")
        for work in self.works:
            self.write(work)
        self.scan_all()
        for work in self.works:
            item = self.item_of(work)
            playlist, _ = Playlist.objects.get_or_create(user=user, library=item.library)
            Rating.objects.create(user=user, item=item, value=work.number)
            WatchStatus.objects.create(user=user, item=item, progress_ms=work.number)
            PlaylistEntry.objects.create(playlist=playlist, item=item, position=work.number)
        self.rows = self.user_rows()

    def relative(self, work):
        title, group = TITLES[work.name], TITLES[work.name % 2]
        return {
            "movie": f"{title} (2001)/{title} (2001).mkv",
            "show": f"{group}/Season 1/s01e{work.name + 1:02}.mkv",
            "music": f"Ann/{group}/{work.name + 1:02}.mp3",
        }[self.kind]

    def path(self, work):
        path = self.root / work.disk / self.relative(work)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, work):
        seconds = 1 + work.number + 4 * (work.version % 2)
        if self.kind == "music":
            tags = {"title": TITLES[work.number], "album": TITLES[work.number % 2], "artist": "Ann"}
            write_audio(self.path(work), seconds=seconds, number=work.number + 1, **tags)
        else:
            write_video(self.path(work), seconds=seconds)

    def item_of(self, work):
        place = {"links__file__directory__location": str(self.root / work.disk)}
        path = {"links__file__path": self.relative(work), "links__file__state": "ok"}
        return Item.objects.get(visible=True, **place, **path)

    def user_rows(self):
        models = (Rating, WatchStatus, PlaylistEntry)
        return {(model, row.pk) for model in models for row in model.objects.all()}

    def is_in_use(self, *disks):
        return (self.removed | self.offline).isdisjoint(disks)

    def scan_all(self):
        for disk in self.libraries:
            self.scan(disk)

    @rule(disk=DISKS)
    def scan(self, disk):
        if disk not in self.removed:
            scan(self.root / disk, self.kind, self.libraries[disk])

    @rule(number=WORKS, disk=DISKS, renamed=st.booleans())
    def move(self, number, disk, renamed):
        work = self.works[number]
        if self.is_in_use(work.disk, disk):
            old, taken = self.path(work), {other.name for other in self.works}
            work.disk = disk
            work.name = next(n for n in self.names if n not in taken) if renamed else work.name
            old.rename(self.path(work))

    @rule(one=WORKS, other=WORKS)
    def swap_names(self, one, other):
        one, other = self.works[one], self.works[other]
        if one is not other and one.disk == other.disk and self.is_in_use(one.disk):
            self.scan_all()
            paths = self.path(one), self.path(other), self.root / "spare"
            for old, new in ((0, 2), (1, 0), (2, 1)):
                paths[old].rename(paths[new])
            one.name, other.name = other.name, one.name
            self.scan(one.disk)

    @rule(number=WORKS, disk=DISKS, copy=st.sampled_from([shutil.copy2, shutil.copy]))
    def copy_then_delete(self, number, disk, copy):
        work = self.works[number]
        if work.disk != disk and not self.offline and self.is_in_use(work.disk, disk):
            self.scan_all()
            old, origin, work.disk = self.path(work), work.disk, disk
            copy(old, self.path(work))
            self.scan(disk)
            old.unlink()
            self.scan(origin)

    @rule(number=WORKS, scan_between=st.booleans())
    def upgrade(self, number, scan_between):
        # Nothing could tell a file that is both moved and replaced, so scans come before and after.
        work = self.works[number]
        if not self.offline and self.is_in_use(work.disk):
            self.scan_all()
            self.path(work).unlink()
            if scan_between:
                self.scan(work.disk)
            work.version += 1
            self.write(work)
            self.scan(work.disk)

    @rule(disk=DISKS)
    def unplug_or_return(self, disk):
        here, away = self.root / disk, self.root / f"{disk} away"
        if disk in self.offline:
            shutil.rmtree(here)
            away.rename(here)
        else:
            here.rename(away)
            write_bytes(here / "#recycle/x", b"x")
        self.offline ^= {disk}

    @rule(disk=DISKS, library=st.sampled_from(["One", "Two", "Three"]))
    def remove_or_add_again(self, disk, library):
        if disk in self.removed:
            self.libraries[disk] = library
            run("library", "add", library, self.root / disk, "--type", self.kind)
        else:
            name = self.libraries[disk]
            is_last = Library.objects.get(name=name).directories.count() == 1
            run("library", "remove", name, *([] if is_last else [self.root / disk]))
        self.removed ^= {disk}

    @invariant()
    def no_user_row_is_deleted(self):
        assert self.user_rows() >= self.rows

    @rule()
    def bring_everything_back(self):
        for disk in sorted(self.offline):
            self.unplug_or_return(disk)
        for disk in sorted(self.removed):
            self.remove_or_add_again(disk, self.libraries[disk])
        self.scan_all()
        for work in self.works:
            item = self.item_of(work)
            entries = item.playlist_entries.filter(playlist__library__removed=False)
            own = (
                [row.value for row in item.ratings.all()],
                [row.progress_ms for row in item.watch_statuses.all()],
                [row.position for row in entries],
            )
            assert own == ([work.number],) * 3, work

    def teardown(self):
        try:
            self.bring_everything_back()
            lived = {library.name: snapshot(library) for library in Library.objects.all()}
            for disk, name in self.libraries.items():
                copy = shutil.copytree(self.root / disk, self.root / f"fresh {disk}")
                scan(copy, self.kind, f"Fresh {name}")
            for name in set(self.libraries.values()):
                assert lived[name] == snapshot(Library.objects.get(name=f"Fresh {name}"))
        finally:
            transaction.set_rollback(True)
            self.transaction.__exit__(None, None, None)


@pytest.mark.parametrize("number", SEEDS)
@pytest.mark.parametrize("kind", ["movie", "show", "music"])
def test_every_work_keeps_its_own_user_data(user, tmp_path, kind, number):
    scan(write_bytes(tmp_path / "first/keep.txt", b"x").parent, "folder")  # Makes the node's row.
    limits = settings(
        max_examples=2,
        stateful_step_count=20,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # Shrinking would take hundreds of scans.
        suppress_health_check=list(HealthCheck),
    )
    household = seed(f"{kind} {number}")(lambda: Household(kind, user, tmp_path))
    run_state_machine_as_test(household, settings=limits)
