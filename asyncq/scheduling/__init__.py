"""The rules, written once for both stores. Each runs inside a transaction or on a reader."""
