"""Running the bodies of workflows."""
