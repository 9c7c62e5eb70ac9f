"""OPDS 1.2: books and comics for reading apps, at /opds."""
