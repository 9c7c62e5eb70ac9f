"""What runs in the child processes: an open container in, the bytes of parts out."""
