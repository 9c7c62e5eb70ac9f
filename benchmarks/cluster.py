"""Measures the costs that decide how far a cluster grows.

It needs PostgreSQL and Redis: run it under `scripts/with-services`.
"""

import os
import shutil
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import psutil
import psycopg

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.libraries import make_library
from benchmarks.measuring import ISTER, cpu_s, run_process
from tests.support.installation import Installation, free_port, wait_until
from tests.support.media import write_video

DOWNLOAD_BYTES = 10**9


def database_cpu_s(url: str) -> float:
    """Of the sessions that have ended, which is when the main process learns of it."""
    with psycopg.connect(url) as connection:
        postmaster = psutil.Process(connection.info.backend_pid).parent()
    assert postmaster is not None
    time.sleep(0.2)
    return sum(postmaster.cpu_times()[:4])


def scans(node: Installation, media: Path, file_count: int) -> None:
    url = node.env["ISTER_DATABASE_URL"]
    node.run("library", "list")
    for work in ("First scan", "Unchanged rescan"):
        before_s = database_cpu_s(url)
        cost = run_process([*ISTER, "scan", str(media), "--quick"], node.env)
        database_s = database_cpu_s(url) - before_s
        shown = f"{cost.seconds:.1f} s, {cost.peak_mb:.0f} MB; {database_s:.1f} CPU-s in PostgreSQL"
        print_row(f"{work}, {file_count:,} files", shown)
    with psycopg.connect(url) as connection:
        [(size,)] = connection.execute("SELECT pg_database_size(current_database())")
        [(folders,)] = connection.execute("SELECT count(*) FROM catalog_folder")
    print_row(f"Database, with {folders:,} folders", f"{size / 1e6:.0f} MB")


def downloads(owner: Installation, other: Installation, folder: Path) -> None:
    with write_video(folder / "large.mkv").open("ab") as file:
        file.truncate(DOWNLOAD_BYTES)
    owner.run("scan", folder, "--type", "folder", "--library", "Large", "--quick")
    [row] = owner.files("--library", "Large")
    owner.run("user", "add", "owner", "--admin")
    headers = {"Authorization": f"Bearer {owner.run('user', 'token', 'owner').stdout.strip()}"}
    for name, node in {"its owner": owner, "another node": other}.items():
        port = free_port()
        url = node.env["ISTER_NODE_URL"] = f"http://127.0.0.1:{port}"
        web = psutil.Process(node.start("web", "--host", "127.0.0.1", "--port", port).pid)
        wait_until(lambda web=web: any(c.status == "LISTEN" for c in web.net_connections()))
        request = urllib.request.Request(f"{url}/mediaFile/{row['id']}/download", headers=headers)
        started, before_s = time.perf_counter(), cpu_s(web)
        before_bytes, most_bytes = web.memory_info().rss, 0
        with urllib.request.urlopen(request) as reply:
            while reply.read(2**22):
                most_bytes = max(most_bytes, web.memory_info().rss)
        seconds, used_s = time.perf_counter() - started, cpu_s(web) - before_s
        grown_mb = (most_bytes - before_bytes) / 1e6
        print_row(
            f"1 GB from {name}", f"{seconds:.1f} s, {used_s:.1f} CPU-s, {grown_mb:.0f} MB more"
        )


def main() -> None:
    options = read_options(__doc__, files=200_000)
    media = make_library(options.folder / f"library-{options.files}", options.files)
    if options.prepare:
        return
    if "ISTER_TEST_DATABASE_URL" not in os.environ:
        sys.exit("Error: run this under scripts/with-services.")
    home = Path(tempfile.mkdtemp())
    for name in ("a", "b", "large"):
        (home / name).mkdir()
    print_head("Work", "Cost")
    with Installation(home / "a") as owner, Installation(home / "b") as other:
        other.env |= {"ISTER_DATABASE_URL": owner.env["ISTER_DATABASE_URL"], "ISTER_NODE_NAME": "b"}
        scans(owner, media, options.files)
        downloads(owner, other, home / "large")
    shutil.rmtree(home)


if __name__ == "__main__":
    main()
