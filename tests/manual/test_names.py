"""The commands, options, settings and fields that this manual and the released one name exist."""

import argparse
import re
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class
from graphql import LoneAnonymousOperationRule as OneOperationRule
from graphql import build_schema, parse, specified_rules, validate

from ister import config
from tests.formats.conftest import released  # noqa: F401
from tests.manual.pages import ROOT, code_spans, examples


@pytest.fixture(params=["current", "released"])
def manual(request):
    return (
        ROOT if request.param == "current" else Path(request.getfixturevalue("released")[1]).parent
    )


def code(manual):
    lines = {line for example in examples(manual, "sh") for line in example.commands}
    return code_spans(manual) | {line.partition(" #")[0] for line in lines}


def unknown_words(command, words):
    parser = load_command_class(get_commands()[command], command).create_parser("ister", command)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction) and words and words[0].isalpha():
            if words[0] not in action.choices:
                return [words[0]]
            parser = action.choices[words[0]]
    options = {word.partition("=")[0] for word in words if word.startswith("--")}
    return options - parser._option_string_actions.keys()


def test_commands_and_their_options(manual):
    calls = [
        call
        for text in code(manual)
        for call in re.findall(r"(?:^|[\s(/])ister ([a-z_]+)([^|&;)]*)", text)
        if not text.startswith(("docker", "sudo", "systemctl", "journalctl"))
    ]
    assert len(calls) > 50
    for command, rest in calls:
        if command != "help":
            assert not unknown_words(command, re.findall(r"[^\s\[\]]+", rest)), (command, rest)


def test_settings(manual):
    named = {name for text in code(manual) for name in re.findall(r"\bISTER_([A-Z0-9_]+)\b", text)}
    keys = {name.lower() for name in named if not name.startswith("TEST_")}
    assert len(keys) > 30
    assert keys - {"data_dir", "token"} - config.known_keys() == set()


def test_graphql(manual):
    schema = build_schema((ROOT / "schema.graphql").read_text())
    rules = [rule for rule in specified_rules if rule is not OneOperationRule]
    found = examples(manual, "graphql")
    assert found
    for example in found:
        assert validate(schema, parse(example.text), rules) == [], example
