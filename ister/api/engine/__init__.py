"""Runs GraphQL. It knows no field: those are declared in `ister.api.schema`."""
