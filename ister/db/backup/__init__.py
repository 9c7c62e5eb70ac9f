"""Backups: the database, the keys and uploaded artwork, in one zip file."""
