"""Scanning inside the test process. Needs a database fixture."""

import io
import json

from django.core.management import call_command

from ister.catalog.changes import changing


def run(*arguments):
    """Run an `ister` command, and return what it printed."""
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


def scan(root, library_type, name=None, *, quick=True):
    """Add the folder if it is new, scan it, and return its Directory."""
    from ister.catalog.models import Directory

    named = ("--library", name) if name else ()
    run("scan", root, "--type", library_type, *named, *(["--quick"] if quick else []))
    return Directory.objects.select_related("library").get(location=str(root))


def files(*arguments):
    """Return the rows of `ister files --json` by path."""
    rows = map(json.loads, run("files", "--json", *arguments).splitlines())
    return {row["path"]: row for row in rows}


def run_jobs(*stage_names):
    """Do what a worker would: all due jobs, or only those of the named stages."""
    from ister.jobs.foreground import drive
    from ister.jobs.stage import stages

    return drive(stage_names or list(stages()))


def mark_changed(library_id, described=()):
    """Tell the catalog of rows that a test wrote by hand."""
    with changing(library_id) as change:
        change.everything = True
        change.described.update(described)
