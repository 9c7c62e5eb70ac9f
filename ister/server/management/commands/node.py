"""`ister node`."""

import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from ister.catalog.models import Node
from ister.catalog.nodes import running_nodes
from ister.cluster.heartbeat import queue_stats, report_of
from ister.command import IsterCommand, shown
from scanning.remove_node import remove_node


class Command(IsterCommand):
    help = "Lists the nodes of a cluster with their queues, and forgets one that is gone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help="list the nodes")
        listing.add_argument("--json", action="store_true", help="one JSON object a line")
        remove = actions.add_parser("remove", help="forget a node that will not return")
        remove.add_argument("name")
        remove.add_argument(
            "--force", action="store_true", help="also its directories and uploaded artwork"
        )

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, f"_{action}")(**options)

    def _list(self, **options: Any) -> None:
        running, stats = set(running_nodes()), queue_stats()
        for node in Node.objects.order_by("name"):
            report = report_of(node)
            queues = [stat for stat in stats if stat.queue in report.queues]
            if options["json"]:
                about = {"name": node.name, "url": node.url, "running": node in running}
                helps = [disk.name for disk in report.helper_disks]
                more = {"helps": helps, "queues": list(map(asdict, queues))}
                self.stdout.write(json.dumps(about | more))
                continue
            state = "running" if node in running else "not running"
            jobs = sum(stat.depth for stat in queues)
            lines = [f"{node} ({node.url or 'no URL'}, {state}, {jobs:,} jobs to do)"]
            lines += [f"  {d.path} ({d.library})" for d in report.directories if d.library]
            lines += [f"  helps with {disk.name}" for disk in report.helper_disks]
            lines += [f"  {why}" for why in report.unreachable.values()]
            for line in lines:
                self.stdout.write(shown(line))

    def _remove(self, *, name: str, force: bool, **options: Any) -> None:
        remove_node(name, force=force)
        self.stdout.write(f"Removed the node {name}. No media was touched, and history is kept.")
