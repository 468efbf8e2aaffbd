"""asyncq beside other queues, measured in one run."""
