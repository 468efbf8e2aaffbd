"""Defining tasks, calling them, and what a handler sees."""
