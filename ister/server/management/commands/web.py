"""`ister web`."""

from argparse import ArgumentParser
from typing import Any

from ister.command import IsterCommand
from ister.server.ports import add_address_arguments
from ister.server.supervisor import stop_with_supervisor


class Command(IsterCommand):
    help = "Runs only the web and DLNA ports. `serve` starts this for you."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def handle(self, *, host: str, port: int, dlna_port: int, **options: Any) -> None:
        from ister.server.web import run_web

        stop_with_supervisor()
        run_web(host, port, dlna_port)
