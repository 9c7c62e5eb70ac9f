"""Paths with their meanings in paths.jsonl (model-labelled). A missing key is unchecked."""

import json
from pathlib import Path

from ister.catalog.kinds import LibraryType
from scanning.naming import as_json, interpret

ROWS = [
    json.loads(line)
    for line in Path(__file__).with_name("paths.jsonl").read_text("utf-8").splitlines()
]


def test_labelled_paths():
    misread = {}
    for row in ROWS:
        shape = as_json(interpret(LibraryType[row["library"]], row["path"]))
        if any(shape.get(key, "absent") != value for key, value in row["expect"].items()):
            misread[row["path"]] = shape
    assert misread == {}
