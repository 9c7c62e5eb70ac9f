"""Users, tokens, and who sees which library."""
