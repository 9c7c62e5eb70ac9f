"""Providers and feeds to catalog."""
