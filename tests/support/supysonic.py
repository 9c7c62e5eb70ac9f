"""A real supysonic, another Subsonic server, in a process of its own on loopback."""

import logging
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]


@contextmanager
def supysonic(music, data, passwords):
    """Scan the folder `music`, and yield the server's URL. The first user is an admin.

    `data` is a folder for its database, which a second start takes as it is. `passwords` holds
    each user's, by name.
    """
    accounts = [f"{name}:{password}" for name, password in passwords.items()]
    command = [sys.executable, "-m", "tests.support.supysonic", str(music), str(data), *accounts]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


def _serve(music, data, *accounts):
    from supysonic.config import DefaultConfig
    from supysonic.db import close_connection, open_connection
    from supysonic.managers.folder import FolderManager
    from supysonic.managers.user import UserManager
    from supysonic.scanner import Scanner
    from supysonic.web import create_application
    from werkzeug.serving import make_server

    Path(data).mkdir(parents=True, exist_ok=True)
    DefaultConfig.BASE["database_uri"] = f"sqlite:///{data}/supysonic.db"
    DefaultConfig.WEBAPP |= {"cache_dir": data, "mount_webui": False, "log_level": "CRITICAL"}
    DefaultConfig.DAEMON["socket"] = f"{data}/no-daemon"
    is_new = not Path(data, "supysonic.db").exists()
    application = create_application(DefaultConfig())
    if is_new:
        open_connection()
        for index, account in enumerate(accounts):
            UserManager.add(*account.split(":", 1), admin=index == 0)
        FolderManager.add("Music", music)
        close_connection()
        scanner = Scanner()
        scanner.queue_folder("Music")
        scanner.run()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    print(server.port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
