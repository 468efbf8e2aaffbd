"""Every statement about jobs, each behind a function that says what it does."""
