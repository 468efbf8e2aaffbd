"""What an application holds: the queue, and handles to jobs."""
