"""The revision of a user's history and ratings, which every change to them renews."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from ister.accounts.models import User
from ister.catalog.models import Profile


@contextmanager
def changing(user: User) -> Iterator[None]:
    """Lock the user's history and ratings for a change, and expire the lists that use them."""
    with transaction.atomic():
        changed = Profile(user=user, revision=time.time_ns())
        Profile.objects.bulk_create(
            [changed], update_conflicts=True, unique_fields=["user"], update_fields=["revision"]
        )
        yield


def revision_of(user: User) -> int | None:
    return Profile.objects.filter(user=user).values_list("revision", flat=True).first()
