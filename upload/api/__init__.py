"""The routes under /library-upload, and their description."""
