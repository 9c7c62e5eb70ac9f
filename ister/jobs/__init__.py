"""The one job runner: the database is the to-do list, a Celery message only a nudge."""
