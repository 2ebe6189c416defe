"""Spreading files over cores or machines, and resuming that work."""
