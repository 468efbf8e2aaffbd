"""The limits that the application declares and the judge checks."""

from asyncq import Concurrency, Rate

PER_DOMAIN = Rate(40, burst=5, key="key", name="domain")
TICKER = Rate(100, name="ticker")
PER_ACCOUNT = Concurrency(2, key="key", name="account")

RATES = {"mail": [PER_DOMAIN], "tick": [TICKER], "export": [TICKER]}
CONCURRENCY = {"report": PER_ACCOUNT, "export": PER_ACCOUNT}
