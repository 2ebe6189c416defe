"""Searching recordings for the times at which people appear."""
