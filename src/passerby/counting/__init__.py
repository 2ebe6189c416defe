"""Following people from frame to frame, and counting them."""
