"""What one camera sees, frame after frame."""
