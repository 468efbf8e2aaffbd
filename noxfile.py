"""`nox` runs the checks and the tests. `nox --list` shows the rest."""

import nox

nox.options.sessions = ["check"]
nox.options.reuse_venv = "yes"
nox.options.download_python = "never"

# The tests mostly wait for other processes, so more of them can run than there are cores.
PYTEST = ("pytest", "-q", "-n", "4", "--dist", "worksteal")


@nox.session
def check(session):
    """Lint, check types and test."""
    session.install("-e", ".[test]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")
    session.run(*PYTEST, *session.posargs)


@nox.session
def chaos(session):
    """Run real producers and workers under random signals, and judge their logs."""
    session.install("-e", ".[test]")
    session.run("python", "-m", "tests.chaos", *session.posargs)


@nox.session
def bench(session):
    """Measure asyncq beside other queues. It needs Redis and PostgreSQL installed."""
    session.install("-e", ".[postgres,web]", "-r", "benchmarks/requirements.txt")
    session.run("python", "-m", "benchmarks.compare", *session.posargs)
