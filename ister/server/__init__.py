"""Process supervision and the HTTP front; wires the rest together."""
