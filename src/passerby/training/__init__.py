"""Making models from pictures."""
