"""Checks the database, the broker and the to-do list."""

import shutil
from collections.abc import Iterator

from django.db import connection

from ister.checks import Finding, Level
from ister.config import data_dir
from ister.jobs.config import broker_url
from ister.jobs.todo import dead_letters, pending_jobs
from ister.storage.mounts import is_on_network

MIN_FREE_BYTES = 2**30


def check_database() -> Iterator[Finding]:
    version = ".".join(map(str, connection.get_database_version()))
    yield Finding(Level.OK, "database", f"{connection.display_name} {version}")
    if connection.vendor == "sqlite" and is_on_network(str(data_dir())):
        message = "SQLite is not safe on a network share. Move ISTER_DATA_DIR to a local disk."
        yield Finding(Level.WARNING, "database", message)


def check_data_folder() -> Iterator[Finding]:
    free = shutil.disk_usage(data_dir()).free
    level, remedy = (Level.OK, "") if free >= MIN_FREE_BYTES else (Level.WARNING, ". Make room.")
    yield Finding(level, "data folder", f"{data_dir()}, {free / 2**30:.1f} GiB free{remedy}")


def check_broker() -> Iterator[Finding]:
    from kombu.exceptions import OperationalError

    from ister.jobs.celery_app import app

    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError as error:
        yield Finding(Level.ERROR, "broker", f"{error} Start Redis, or correct ISTER_BROKER_URL.")
    else:
        yield Finding(Level.OK, "broker", "Redis" if broker_url() else "files in the data folder")


def check_jobs() -> Iterator[Finding]:
    yield Finding(Level.OK, "jobs", f"{pending_jobs().count():,} waiting or running")
    for job in dead_letters().select_related("directory"):
        subject = f"job {job.stage} of {job.directory or 'all libraries'}"
        yield Finding(
            Level.WARNING, subject, f"{job.error}. Fix that, then replay it under Problems."
        )


CHECKS = [check_database, check_data_folder, check_broker, check_jobs]
