import subprocess
import sys

# In a process of its own, as the other tests share a fork server.
SCRIPT = """
import psutil
from multiprocessing.connection import Connection
from ister.streaming import forking

def helpers():
    forking._server.end_if_idle()
    return len(psutil.Process().children())

for _ in range(2):
    child, connection = forking.fork(Connection.recv, kept_s=0)
    print(helpers())
    connection.send("end")
    child.join()
    print(child.exitcode, helpers())
forking.fork(Connection.close)[0].join()
print(helpers())
"""


def test_the_fork_server_ends_only_when_unneeded_and_comes_back():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.stdout.split("\n"), done.stderr) == (["2", "0 0", "2", "0 0", "2", ""], "")
