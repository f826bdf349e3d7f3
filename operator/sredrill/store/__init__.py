"""Records, in a folder or on S3, and what one trial's record amounts to."""
