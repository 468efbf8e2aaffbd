"""Running jobs: the loop, one attempt, the executors, and upkeep."""
