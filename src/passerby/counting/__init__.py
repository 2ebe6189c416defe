"""Counting tracked people at lines and in zones."""
