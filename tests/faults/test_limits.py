"""An input at a limit is read, and one past it is refused with the limit's name."""

import io
import json
import subprocess
import sys

import pytest

from ister.catalog.kinds import FileRole
from ister.media.facts import UnreadableError
from ister.media.subtitles import parse_subtitles
from scanning import readers
from tests.faults.limits import CUE, LIMITS
from tests.faults.rig import PROJECT


def test_limits_on_files(tmp_path):
    command = [sys.executable, "-m", "tests.faults.limits", tmp_path]
    lines = subprocess.run(command, cwd=PROJECT, stdout=subprocess.PIPE, check=True).stdout
    said = {name: (at[0], past[0]) for name, at, past in map(json.loads, lines.splitlines())}
    assert said.keys() == LIMITS.keys()
    for name, (at, past) in said.items():
        assert at is None and LIMITS[name][1] in past, name


@pytest.mark.timeout(60)
def test_a_run_of_blank_lines_takes_no_quadratic_time():
    blank = b"\n" * 2**20
    assert [cue.text for cue in parse_subtitles(CUE + blank + b"there").cues] == ["Hello\nthere"]
    with pytest.raises(UnreadableError, match="not a whole Steam"):
        readers.read(FileRole.GAME, "a.acf", io.BytesIO(b'"AppState"\n{\n"name" "a' + blank))
