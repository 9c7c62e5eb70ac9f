"""The command line that all benchmarks share, and the Markdown tables that they print."""

import argparse
from collections.abc import Callable, Collection
from pathlib import Path


def read_options(
    description: str | None, names: Collection[str] = (), **numbers: int
) -> argparse.Namespace:
    """`--only` chooses among `names`, and each of `numbers` is an option with that default."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="where the inputs are made once, and kept")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    if names:
        parser.add_argument("--only", nargs="+", choices=list(names), default=list(names))
    for name, default in numbers.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()
    options.folder = options.folder.absolute()
    options.folder.mkdir(parents=True, exist_ok=True)
    return options


def by_name(*measurements: Callable[..., None]) -> dict[str, Callable[..., None]]:
    return {measurement.__name__: measurement for measurement in measurements}


def print_head(*columns: str) -> None:
    print()
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
