"""`ister clean_cache`."""

from argparse import ArgumentParser
from typing import Any

from ister.command import IsterCommand
from ister.errors import IsterError
from ister.jobs import todo
from ister.jobs.foreground import drive
from ister.jobs.stage import followers, stages
from ister.storage.base import describe
from scanning.analysis.cache_cleanup import clean_cache


class Command(IsterCommand):
    help = "Deletes unused cache files that are older than a day. The server does this daily."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="list them and delete nothing")

    def handle(self, dry_run: bool, **options: Any) -> None:
        try:
            cleanup = clean_cache(dry_run=dry_run)
        except OSError as error:
            raise IsterError(
                f"Cannot clean the cache: {describe(error)}. Check the data folder's permissions."
            ) from error
        for path in cleanup.paths if dry_run else ():
            self.stdout.write(path)
        self.stdout.write(str(cleanup))
        if not dry_run:  # What follows the daily clean-up, such as expiring podcast downloads.
            following = [stage.name for stage in followers(stages()["clean_cache"], None)]
            for name in following:
                todo.request(name)
            for job in drive(following):
                raise IsterError(f"The clean-up did not finish: {job.error}.")
