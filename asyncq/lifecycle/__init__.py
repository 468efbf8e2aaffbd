"""The rules by which a job changes state."""
