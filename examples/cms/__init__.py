"""A small content site whose background work runs on asyncq."""
