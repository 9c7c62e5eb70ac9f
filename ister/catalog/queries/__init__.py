"""The reads that every interface shares.

They are plain functions that take the viewer's `Scope`. Given many items, they answer with a
dict by item id, in a fixed number of queries.
"""
