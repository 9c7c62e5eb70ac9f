"""`ister serve`."""

from argparse import ArgumentParser
from typing import Any

from django.db import connection

from ister.accounts.addresses import outside_issuer
from ister.catalog.libraries import SCANNED_TYPES
from ister.catalog.nodes import own_url
from ister.checks import crash_notes_folder
from ister.cluster import heartbeat
from ister.cluster.doctor import refuse_misfit
from ister.command import IsterCommand
from ister.datafolder import claim_for_server
from ister.jobs.config import broker_url
from ister.server.forwarding import Forwarding
from ister.server.ports import add_address_arguments, refuse_taken_port
from ister.server.supervisor import supervise
from scanning.add_location import add_location
from scanning.playlists.config import default_playlist
from scanning.scans import request_scan, scanned_directories


class Command(IsterCommand):
    help = "Runs everything: web, worker, schedule, folder watch and DLNA."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("locations", nargs="*", metavar="LOCATION", help="to add and scan")
        parser.add_argument(
            "--type", type=str.lower, choices=SCANNED_TYPES, help="default: inferred"
        )
        parser.add_argument("--dlna", action="store_true", help="share the locations with TVs")
        add_address_arguments(parser)

    def handle(self, *, locations: list[str], host: str, port: int, **options: Any) -> None:
        claim_for_server()
        broker_url()  # A wrong one should stop us here, and not each child over and over.
        Forwarding.configured()
        outside_issuer()
        refuse_taken_port(host, port)
        refuse_misfit(own_url())
        if not locations and (playlist := default_playlist()):
            locations, options["type"] = [str(playlist)], None
        for location in locations:
            for found in add_location(location, options["type"], dlna=options["dlna"]):
                if found.announcement:
                    self.stdout.write(found.announcement)
        for directory in scanned_directories():
            request_scan(directory)
        self.stdout.flush()
        heartbeat.announce_start()
        address = ["--host", host, "--port", str(port), "--dlna-port", str(options["dlna_port"])]
        connection.close()
        supervise({"web": address, "worker": ["--schedule"]}, crash_notes_folder())
