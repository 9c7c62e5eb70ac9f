"""The database as such: bulk writes, migrations, backups and moving it. Knows no model."""
