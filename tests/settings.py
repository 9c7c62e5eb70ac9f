"""Settings for the suite: SQLite, or the PostgreSQL server that ISTER_TEST_DATABASE_URL names."""

import atexit
import os
import shutil
import tempfile

_data = tempfile.mkdtemp(prefix="ister-tests-")
atexit.register(shutil.rmtree, _data, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("ISTER_")]:
    if not _name.startswith("ISTER_TEST_"):
        del os.environ[_name]
os.environ |= {"ISTER_DATA_DIR": _data, "ISTER_OFFLINE": "1", "ISTER_NODE_NAME": "test"}
# boto3 gets a loopback endpoint and none of the user's own keys, whatever a test forgets.
if not (os.environ.get("ISTER_TEST_S3") and os.environ.get("AWS_ENDPOINT_URL")):
    for _name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[_name]
    os.environ |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    os.environ |= {"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "ISTER_TEST_S3": ""}
os.environ |= {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULT_REGION": "us-east-1"}
if _url := os.environ.get("ISTER_TEST_DATABASE_URL"):
    os.environ["ISTER_DATABASE_URL"] = _url

from ister.settings.web import *  # noqa: E402, F403
from ister.settings.web import DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": f"test_{os.getpid()}" if _url else f"{_data}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
