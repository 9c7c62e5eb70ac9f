"""Ister beside a peer or a floor, in one run. See docs/developer/performance.md."""
