"""Nodes: joining, their heartbeat, and whether they fit together."""
