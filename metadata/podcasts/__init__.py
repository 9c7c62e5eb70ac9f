"""Podcasts: subscriptions, feeds and downloads."""
