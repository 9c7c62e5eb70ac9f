"""Playlists and direct URLs become folders of lines."""
