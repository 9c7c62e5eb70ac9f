"""From files to what a client plays or shows: HLS, thumbnails, book pages and game files."""
