"""Pictures, video and cameras, as frames on one clock."""
