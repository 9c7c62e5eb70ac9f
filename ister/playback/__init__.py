"""What users play and keep: history, ratings, playlists, queues and sessions."""
