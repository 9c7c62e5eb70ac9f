"""GraphQL and REST for players."""
