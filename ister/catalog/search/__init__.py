"""Search in the database: `index` keeps a document for each item, and `query` finds them."""
