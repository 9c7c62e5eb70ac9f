"""The entry point of `ister` and `manage.py`."""

import gc
import os
import sys

from ister import __version__, unused_imports
from ister.discovery import is_own
from ister.errors import IsterError

# These never sign anyone in, so they start without the web apps and their imports.
_LEAN_COMMANDS = frozenset(
    {"scan", "explain", "files", "library", "analyze", "refresh"}
    | {"clean_cache", "upload", "serve", "worker", "schedule"}
)
_DECODER_MODULES = ("scanning.walk.listings", "scanning.read_task", "ister.storage.local", "psutil")
_LISTED_FIRST = ("serve", "scan", "library", "files", "explain", "user", "doctor")


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" and os.environ.get("PYTHONUTF8") != "1":
        # Under another locale, every accented path would look like a different file.
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})
    arguments = sys.argv[1:] or ["help"]
    if arguments[0] in ("--version", "version"):
        print(__version__)
        return
    if _asks_for_help(arguments):
        from tempfile import TemporaryDirectory

        # Django's settings make the data folder, which reading the help must not.
        with TemporaryDirectory() as os.environ["ISTER_DATA_DIR"]:
            _run(arguments)
    else:
        _run(arguments)


def _asks_for_help(arguments: list[str]) -> bool:
    return arguments[0] == "help" or not {"--help", "-h"}.isdisjoint(arguments)


def _run(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = (
        "ister.settings.lean" if arguments[0] in _LEAN_COMMANDS else "ister.settings.web"
    )
    if arguments[0] in ("web", "worker", "schedule"):
        unused_imports.leave_out()
    # Imports and scans make many objects and few cycles; the default threshold costs a fifth.
    gc.set_threshold(1_000_000 if arguments[0] == "scan" else 200_000, 20, 100)
    if arguments[0] == "scan" and not _asks_for_help(arguments):
        from ister.jobs.decoders import start_for_scan

        start_for_scan(*_DECODER_MODULES)  # On the cores that would idle while Django loads.
    from django.conf import settings
    from django.core.management import execute_from_command_line

    try:
        settings.INSTALLED_APPS  # noqa: B018 - reads the configuration, so its errors land here
        if arguments in (["help"], ["--help"], ["-h"]):
            _print_commands()
        else:
            execute_from_command_line(["ister", *arguments])
    except IsterError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    gc.freeze()  # Skips the interpreter's last garbage collection, which is slow.


def _print_commands() -> None:
    """List Ister's commands with their summaries. Django's list has bare names, and its own too."""
    import django
    from django.core.management import get_commands, load_command_class

    django.setup()
    apps = {name: app for name, app in get_commands().items() if is_own(app)}
    print("usage: ister COMMAND [OPTIONS]\n")
    for name in dict.fromkeys([*_LISTED_FIRST, *sorted(apps)]):
        print(f"  {name:{max(map(len, apps))}}  {load_command_class(apps[name], name).help}")
    print("\nTo begin: ister serve ~/Media")
    print("For a command's options: ister COMMAND --help")
    print("For Django's own commands and graphql_schema: ister help --commands")
