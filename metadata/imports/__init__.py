"""Brings history, favourites, ratings and playlists from another server."""
