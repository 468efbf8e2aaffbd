"""Transactions, wake-ups and presence on SQLite and PostgreSQL. No scheduling rule lives here."""
