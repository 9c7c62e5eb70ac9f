"""The form of a log line, and what stays out of the log."""

import logging
import re
from copy import copy

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TOKENS = re.compile(
    r"""(?ix) ( (?:token|api_?key|signature|password)= | bearer[ ]
              | (?<=[?&])[pt]=  # Subsonic's password and token.
              | /rest/radio/
              | authorization\W+basic[ ] ) [^&\s'"]+"""
)


class LineFormatter(logging.Formatter):
    """Also the last guard against a library's message or a traceback showing a secret."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)-7s %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S")

    def format(self, record: logging.LogRecord) -> str:
        """Only a fault of the program's own gets more than a line: its traceback."""
        shown, message = copy(record), record.getMessage()
        if record.exc_info and is_database_outage(record.exc_info[1]):
            message += f": {record.exc_info[1]}"
            shown.exc_info = shown.exc_text = None
        # A file's name may hold a line break, or a command for the terminal.
        shown.msg, shown.args = _CONTROLS.sub("?", one_line(message)), None
        return without_secrets(super().format(shown))


def is_database_outage(error: BaseException | None) -> bool:
    from django.db import InterfaceError, OperationalError

    return isinstance(error, OperationalError | InterfaceError)


def is_about_the_server(record: logging.LogRecord) -> bool:
    """Tell aiohttp's own failures from malformed requests, which it would quote raw."""
    from aiohttp.http_exceptions import HttpProcessingError

    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


def without_secrets(text: str) -> str:
    return _TOKENS.sub(r"\1***", _URL_CREDENTIALS.sub("", text))


def one_line(text: str) -> str:
    """Return an error's text in a form that is safe to store and to show."""
    storable = text.encode(errors="replace").decode().replace("\0", "")
    return without_secrets(" ".join(storable.split()))
