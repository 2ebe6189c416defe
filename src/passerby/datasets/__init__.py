"""Readers of annotated pictures."""
