"""The shared libraries as a tree of objects to browse and search."""
