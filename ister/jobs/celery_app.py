"""Celery, on a folder of messages or on Redis."""

from typing import Any

from celery import Celery

from ister.datafolder import subfolder
from ister.jobs.config import broker_url
from ister.jobs.queues import CLUSTER_QUEUE


def _broker() -> dict[str, Any]:
    url = broker_url()
    if url is None:
        messages = str(subfolder("broker/messages"))
        return {
            "broker_url": "filesystem://localhost",
            "broker_transport": "ister.jobs.file_broker:Transport",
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
