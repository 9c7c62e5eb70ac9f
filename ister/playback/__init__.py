"""Streams, queues and progress."""
