"""Models, identity and search."""
