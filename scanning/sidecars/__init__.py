"""Gives NFOs, artwork, subtitles and extras to their items, whichever arrived first."""
