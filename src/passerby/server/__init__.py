"""`passerby serve`: cameras that are watched for months, their store, and the ways to see and hear of them."""
