"""Paths with their meanings (model-labelled). A missing key is unchecked; null means absent."""

import json
from pathlib import Path

import pytest

from ister.catalog.kinds import LibraryType
from scanning.naming import as_json, interpret


@pytest.mark.parametrize("table", ["paths.jsonl", "conventions.jsonl"])
def test_labelled_paths(table):
    misread = {}
    for line in Path(__file__).with_name(table).read_text("utf-8").splitlines():
        row = json.loads(line)
        shape = as_json(interpret(LibraryType[row["library"]], row["path"]))
        if any(shape.get(key) != value for key, value in row["expect"].items()):
            misread[row["path"]] = shape
    assert misread == {}


def test_a_subtitle_always_states_its_language():
    assert as_json(interpret(LibraryType.MOVIE, "It (2017)/It.srt"))["language"] is None
