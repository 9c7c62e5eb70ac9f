"""The form of a log line, and what stays out of the log."""

import logging
import re

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_TOKENS = re.compile(r"(?i)((?:token|api_key|signature|password)=|bearer )[^&\s'\"]+")


class LineFormatter(logging.Formatter):
    """Also the last guard against a library's message or a traceback showing a secret."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)-7s %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S")

    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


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
