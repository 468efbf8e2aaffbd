"""asyncq alone: one small scenario for each feature and shape of load."""
