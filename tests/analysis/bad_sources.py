"""Stand-ins for a file's source, which misbehave in the decoder process that opens them."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path


class Deadly:
    def open(self):
        os.kill(os.getpid(), signal.SIGSEGV)


@dataclass
class Faulty:
    error: Exception

    def open(self):
        raise self.error


@dataclass
class Endless:
    """Leaves its process id in `note`, as a link so that it appears whole."""

    note: Path

    def open(self):
        self.note.symlink_to(str(os.getpid()))
        signal.pause()


def replace_source(monkeypatch, module, name, source):
    """Have `module` use `source` for the files with `name` in their path."""
    real = module.Source
    monkeypatch.setattr(
        module,
        "Source",
        lambda spec, path, size: source if name in path else real(spec, path, size),
    )
