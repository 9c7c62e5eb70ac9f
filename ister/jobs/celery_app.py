"""Celery, on a folder of messages or on Redis, and the chains that are sent through it."""

import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from celery import Celery, chain
from kombu.transport import filesystem
from kombu.utils.json import dumps

from ister.datafolder import subfolder
from ister.jobs.config import broker_url
from ister.jobs.models import Job
from ister.jobs.queues import CLUSTER_QUEUE, queue_for
from ister.jobs.stage import Stage, followers, stages

TASK_NAME = "ister.run_stage"
_published = threading.Event()


class Channel(filesystem.Channel):
    """Publishes by rename: kombu's own channel lets half a message be read."""

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.draft")
        try:
            draft.write_text(dumps(message))
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        _published.set()


class Transport(filesystem.Transport):
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        """Poll for the messages of other processes, but take our own at once: a chain has many."""
        assert self.cycle is not None
        started = time.monotonic()
        while True:
            _published.clear()
            with suppress(Empty):
                self.cycle.get(self._deliver, timeout=timeout)
                return
            if timeout is not None and time.monotonic() - started >= timeout:
                raise TimeoutError
            _published.wait(self.polling_interval)


def _broker() -> dict[str, Any]:
    url = broker_url()
    if url is None:
        messages = str(subfolder("broker/messages"))
        return {
            "broker_url": "filesystem://localhost",
            "broker_transport": f"{__name__}:Transport",
            "broker_transport_options": {
                "data_folder_in": messages,
                "data_folder_out": messages,
                "control_folder": str(subfolder("broker/control")),
                "polling_interval": 0.25,
            },
        }
    timeouts = {"socket_connect_timeout": 2, "socket_timeout": 10}
    return {"broker_url": url, "broker_transport_options": {"max_retries": 0, **timeouts}}


app = Celery("ister", fixups=[])
app.conf.update(
    **_broker(),
    task_default_queue=CLUSTER_QUEUE,
    # The database knows what is left to do, so results, late acks and redelivery add nothing.
    task_ignore_result=True,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=0,
)


def chain_from(job: Job, first_queue: str) -> Any:
    """Return a chain of the job's stage and all that follow it, the quickest lanes first."""
    links = []
    pending = [(stages()[job.stage], job.subject)]
    while pending:
        stage, subject = pending.pop(0)
        links.append(link(stage, job.directory_id, subject))
        pending += [(follower, "") for follower in followers(stage, job.directory)]
        pending.sort(key=lambda entry: entry[0].lane)
    links[0].set(queue=first_queue)
    return chain(links)


def link(stage: Stage, directory_id: int | None, subject: str) -> Any:
    """Return a call of the worker's task. It goes by name, so a sender needs no worker code."""
    arguments = (stage.name, directory_id, subject)
    return app.signature(TASK_NAME, arguments, immutable=True, queue=queue_for(stage, directory_id))
