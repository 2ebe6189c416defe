"""Everything that is written: result files, logs and drawings."""
