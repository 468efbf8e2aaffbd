"""How asyncq holds up with many workers, large changes and many held lanes."""
