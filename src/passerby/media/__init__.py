"""Pictures, video, drawing and result files."""
