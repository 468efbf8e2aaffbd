"""What the queue tells about its jobs and workers."""
