"""Which job starts next, and on which worker."""
