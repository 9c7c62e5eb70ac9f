"""Files from an admin into a library: preview, sessions and resumable chunks."""
