"""The stages that follow a scan with the search index."""

from datetime import timedelta

from ister.catalog.search.index import index_pending
from ister.jobs.stage import Lane, Scope, Stage

STAGES = [
    Stage(
        "search",
        lambda run: index_pending(),
        Lane.SCAN,
        Scope.CLUSTER,
        after="tidy",
        every=timedelta(minutes=10),
    ),
]
