"""Child processes: those that run tasks, and those that handlers start."""
