"""Measures the costs that decide how far a cluster grows.

scripts/with-services python -m benchmarks.cluster FOLDER [--prepare] [--files N]
"""

import argparse
import os
import shutil
import tempfile
import time
import urllib.request
from pathlib import Path

import django
import psutil
import psycopg

from benchmarks.libraries import make_library
from benchmarks.measuring import ISTER, run_process

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
from tests.support.installation import Installation, free_port, wait_until  # noqa: E402
from tests.support.media import write_video  # noqa: E402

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
        print(f"| {work}, {file_count:,} files | {shown} |")
    with psycopg.connect(url) as connection:
        [(size,)] = connection.execute("SELECT pg_database_size(current_database())")
        [(folders,)] = connection.execute("SELECT count(*) FROM catalog_folder")
    print(f"| Database, with {folders:,} folders | {size / 1e6:.0f} MB |")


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
        started, before_s = time.perf_counter(), sum(web.cpu_times()[:2])
        before_bytes, most_bytes = web.memory_info().rss, 0
        with urllib.request.urlopen(request) as reply:
            while reply.read(2**22):
                most_bytes = max(most_bytes, web.memory_info().rss)
        seconds, cpu_s = time.perf_counter() - started, sum(web.cpu_times()[:2]) - before_s
        grown_mb = (most_bytes - before_bytes) / 1e6
        print(f"| 1 GB from {name} | {seconds:.1f} s, {cpu_s:.1f} CPU-s, {grown_mb:.0f} MB more |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    parser.add_argument("--files", type=int, default=20_000)
    options = parser.parse_args()
    media = make_library(options.folder / f"library-{options.files}", options.files)
    if options.prepare:
        return
    home = Path(tempfile.mkdtemp())
    for name in ("a", "b", "large"):
        (home / name).mkdir()
    print("| Work | Cost |\n|---|---|")
    with Installation(home / "a") as owner, Installation(home / "b") as other:
        other.env |= {"ISTER_DATABASE_URL": owner.env["ISTER_DATABASE_URL"], "ISTER_NODE_NAME": "b"}
        scans(owner, media, options.files)
        downloads(owner, other, home / "large")
    shutil.rmtree(home)


if __name__ == "__main__":
    main()
