"""Runs every benchmark in turn, each in a process and a subfolder of its own.

One that lacks a program or a service fails, and is named at the end.
"""

import subprocess
import sys

from benchmarks.command_line import read_options

BENCHMARKS = (
    "scan",
    "shapes",
    "documents",
    "playlists",
    "analysis",
    "analysis_load",
    "segments",
    "metadata",
    "search",
    "graphql_pages",
    "lists",
    "pages",
    "subscriptions",
    "responsiveness",
    "downloads",
    "hls",
    "dlna",
    "subsonic",
    "idle",
    "upload",
    "s3",
    "cluster",
)
USES_INPUTS_OF = {
    "analysis_load": "analysis",
    "cluster": "scan",
    "idle": "scan",
    "responsiveness": "scan",
}


def main() -> None:
    options = read_options(__doc__, BENCHMARKS)
    failed = []
    for name in options.only:
        print(f"\n## {name}", flush=True)
        folder = options.folder / USES_INPUTS_OF.get(name, name)
        command = [sys.executable, "-m", f"benchmarks.{name}", folder]
        if subprocess.run([*command, "--prepare"] if options.prepare else command).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
