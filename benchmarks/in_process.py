"""Ister inside the benchmark's own process, for work that is too short to time from outside."""

import gc
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import django

from benchmarks.measuring import environment


def open_catalog(data_dir: Path, settings: str = "web") -> None:
    """Models can be imported only after this."""
    os.environ.update(environment(data_dir), DJANGO_SETTINGS_MODULE=f"ister.settings.{settings}")
    gc.set_threshold(200_000, 20, 100)  # As in every Ister process.
    django.setup()
    from ister.startup import prepare

    prepare()


def in_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    """A process opens only one catalog, and has only one peak of memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def graphql_caller(view: Callable[..., Any] | None = None) -> Callable[[str], bytes]:
    """Return a function that puts the only user's query to a view, by default to Ister's."""
    from django.test import RequestFactory

    from ister.accounts.models import User
    from ister.accounts.tokens import create_api_token
    from ister.api.routes.graphql_endpoint import GraphQLEndpoint

    token, answer = create_api_token(User.objects.get()), view or GraphQLEndpoint.as_view()
    requests = RequestFactory(headers={"Authorization": f"Bearer {token}"})

    def ask(query: str) -> bytes:
        reply = answer(requests.post("/graphql", {"query": query}, "application/json")).content
        assert b'"errors"' not in reply, reply[:500]
        return reply

    return ask
