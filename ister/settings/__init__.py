"""Django's settings: `lean` for commands and workers, `web` for what signs users in."""
