"""From listings to file rows: what is new, changed, moved or gone."""
