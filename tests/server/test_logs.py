"""The form of a log line."""

import logging

import pytest
from django.db import OperationalError

from ister.logs import LineFormatter

LINES = {
    "a name with controls": ("a\nERROR b\x1b[2J.mkv", None, "a ERROR b?[2J.mkv"),
    "a login in a URL": ("ftp://ann:p@ss@host/a", None, "ftp://host/a"),
    "tokens": ("/a?token=abc&b=1 Bearer abc", None, "/a?token=***&b=1 Bearer ***"),
    "a database outage": ("Failed", OperationalError("no\n\tserver"), "Failed: no server"),
}


def logged(text, error):
    cause = error and (type(error), error, None)
    record = logging.LogRecord("ister", logging.ERROR, "", 0, "%s", (text,), cause)
    return LineFormatter().format(record).partition("ister: ")[2]


@pytest.mark.parametrize(("text", "error", "expected"), LINES.values(), ids=LINES)
def test_line(text, error, expected):
    assert logged(text, error) == expected


def test_a_fault_of_our_own_keeps_its_traceback_without_secrets():
    assert logged("Failed", ValueError("password=abc")) == "Failed\nValueError: password=***"
