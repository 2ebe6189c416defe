"""Running a detector over many sources: on one core, on all of them, or on a cluster."""
