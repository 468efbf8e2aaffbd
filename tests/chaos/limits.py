"""The limits and the workflows' plans that the application declares and the judge checks."""

from asyncq import Concurrency, Rate

PER_DOMAIN = Rate(40, burst=5, key="key", name="domain")
TICKER = Rate(100, name="ticker")
PER_ACCOUNT = Concurrency(2, key="key", name="account")

RATES = {"mail": [PER_DOMAIN], "tick": [TICKER], "export": [TICKER]}
CONCURRENCY = {"report": PER_ACCOUNT, "export": PER_ACCOUNT}

GUARDED_AT_ONCE = 2
NAP = 0.2  # seconds, before the step "rested"
SIGNALS = ("signal 0", "signal 1")
# What each workflow awaits, and so what its result names.
PLANS = {
    "relay": ("a", "b", "rested", "c"),
    "fan": ("a", "b", "c", "d", "e", "last"),
    "approved": ("a", *SIGNALS, "last"),
    "outer": ("a", "b", "inner a", "inner b", "last"),
    "inner": ("inner a", "inner b"),
    "guarded": ("a", "b"),
}
