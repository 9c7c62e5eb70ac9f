"""`ister --help`. It reads the commands' sources, since importing them needs Django set up."""

import ast
from pathlib import Path

from ister.discovery import PACKAGES, ROOT

_FIRST = ("serve", "scan", "library", "files", "explain", "user", "doctor")


def overview() -> str:
    patterns = (f"{app}/management/commands/[a-z]*.py" for app in ("ister/*", *PACKAGES))
    summaries = {path.stem: _summary(path) for pattern in patterns for path in ROOT.glob(pattern)}
    names = [*_FIRST, *sorted(summaries.keys() - set(_FIRST))]
    width = max(map(len, names))
    return "\n".join(
        (
            "usage: ister COMMAND [OPTIONS]\n",
            *(f"  {name:{width}}  {summaries[name]}" for name in names),
            "\nTo begin: ister serve ~/Media",
            "For a command's options: ister COMMAND --help",
            "For Django's own commands and graphql_schema: ister help --commands",
        )
    )


def _summary(path: Path) -> str:
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                return text
    return ""
