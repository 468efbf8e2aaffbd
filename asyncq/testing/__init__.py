"""A sandbox for testing applications: the real scheduler, on a virtual clock."""

from asyncq.testing.sandboxes import Sandbox, sandbox

__all__ = ["Sandbox", "sandbox"]
