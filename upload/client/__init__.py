"""The client behind `ister upload`. It needs no database."""
