"""Finds intros and outros: the audio that the episodes of a season share."""
