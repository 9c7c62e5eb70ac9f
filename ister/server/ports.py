"""The address options that `serve` and `web` share."""

import socket
from argparse import ArgumentParser, ArgumentTypeError

from ister.errors import IsterError


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="0.0.0.0", help="address to listen on (default: all)")
    parser.add_argument("--port", type=_port, default=8080, help="web port (default: 8080)")
    parser.add_argument("--dlna-port", type=_port, default=8200, help="DLNA port (default: 8200)")


def refuse_taken_port(host: str, port: int) -> None:
    """A supervised child would only fail and restart for ever."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise IsterError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another with --host or --port."
        ) from error


def browser_url(host: str, port: int) -> str:
    name = "localhost" if host in ("0.0.0.0", "::", "") else host
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise ArgumentTypeError("a port is a number from 1 to 65535")
    return int(text)
