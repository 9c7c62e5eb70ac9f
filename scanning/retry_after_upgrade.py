"""Reading failed files again after an upgrade.

A library that is too old, too new or faulty raises the same errors as bad content does.
"""

from pathlib import Path

import django
from django.db import transaction

from ister import __version__
from ister.catalog.models import Directory, SharedValue
from ister.catalog.nodes import this_node

BLAMED_ON_CONTENT = ("damaged", "crash")


def reopen_after_upgrade(directory: Directory) -> None:
    name, software = f"readers/{this_node().pk}/{directory.pk}", _software()
    if not SharedValue.objects.filter(name=name, value=software).exists():
        with transaction.atomic():
            blamed = directory.files.filter(cause__gt="", cause__in=BLAMED_ON_CONTENT)
            blamed.update(read_version=0)
            SharedValue.objects.update_or_create(name=name, defaults={"value": software})


def _software() -> str:
    """Installing any package touches the folder of them all. Asking for versions is slow."""
    return f"{__version__} {Path(django.__file__).parents[1].stat().st_mtime_ns}"
