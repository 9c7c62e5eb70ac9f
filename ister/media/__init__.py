"""What media bytes and names are, shared by scanning and playback. Knows no model."""
