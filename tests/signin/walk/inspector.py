"""The rules of the walk: no reply holds a secret or tells one from an unknown id; none changes."""

import itertools
import re
from contextlib import contextmanager

from django.apps import apps
from django.db import connection, transaction

from tests.signin.walk.world import UNKNOWN_ID

_WRITE = re.compile(r'(?:INSERT (?:OR \w+ )?INTO|UPDATE|DELETE FROM) "?(\w+)')


class Inspector:
    """Runs calls, takes back what they wrote, and collects what they did wrong."""

    def __init__(self, world):
        self.world = world
        self.faults = {}
        tables = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
        self._before = {table: world.guarded_rows(table) for table in tables}

    def fault(self, subject, kind, detail):
        self.faults.setdefault(f"{subject} {kind}", str(detail)[:600])

    @contextmanager
    def watching(self, subject, case):
        written = set()

        def note(run, sql, *rest):
            written.update(_WRITE.findall(sql))
            return run(sql, *rest)

        with transaction.atomic():
            with connection.execute_wrapper(note):
                yield
            for table in written & self._before.keys():
                if changed := self.world.guarded_rows(table) ^ self._before[table]:
                    self.fault(subject, f"changes {table}", (case, changed))
            transaction.set_rollback(True)

    def disguised(self, text):
        """Return it with an unknown id in the place of each secret one."""
        secret = self.world.secret_ids
        return re.sub(r"\d{7}", lambda found: UNKNOWN_ID if found[0] in secret else found[0], text)

    def compare(self, subject, case, reply, unknown_reply):
        plain = [_without_numbers(reply), _without_numbers(unknown_reply)]
        if plain[0] != plain[1]:
            self.fault(subject, "tells secret from unknown", (case, difference(*plain)))

    def finish(self):
        assert not self.faults, "\n".join(f"{name}: {case}" for name, case in self.faults.items())


def difference(*texts):
    pairs = enumerate(itertools.zip_longest(*texts))
    start = max(next(index for index, (one, other) in pairs if one != other) - 100, 0)
    return [text[start:][:200] for text in texts]


def _without_numbers(text):
    return re.sub(r"[\w-]{60,}|\d+", "#", text)  # The long ones are CSRF tokens.
