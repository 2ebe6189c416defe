"""Readers of annotated pictures, and the matching of results to them."""
