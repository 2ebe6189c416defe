"""Pictures of what a method does, for `passerby explain`."""
