"""The judge finds each kind of broken promise in a made-up log."""

import pytest

from tests.chaos.judge import Judge
from tests.chaos.log import Entry


def ran(job, start, end, task="plain", process=1, **facts):
    started = Entry(start, process, "start", {"job": job, "task": task, **facts})
    return [started, Entry(end, process, "done", {"job": job})] if end else [started]


def acked(*jobs, asked=0, after=(), chain=False):
    return [Entry(asked, 9, "ack", {"jobs": jobs, "asked": asked, "after": after, "chain": chain})]


def hit(at, signal, process=1):
    return [Entry(at, 8, "fault", {"signal": signal, "target": process})]


def paced(task, times, key=0):
    runs = [ran(at, at, at + 1, task, 3, key=key, claimed=at) for at in times]
    return [entry for run in runs for entry in run]


def violations(entries, state="succeeded"):
    states = {entry.facts["job"]: state for entry in entries if entry.event == "start"}
    return Judge(sorted(entries, key=lambda entry: entry.at), states).violations()


BROKEN = [
    ("lost", acked(1)),
    ("lost", acked(1) + ran(1, 1, None)),
    ("had started", ran(1, 1, 9) + acked(1, asked=5)),
    ("before its parent", acked(1, 2, chain=True) + ran(1, 1, 5) + ran(2, 4, 6)),
    ("before its parent", acked(2, after=[1]) + ran(2, 1, 2) + ran(1, 3, 4)),
    ("0 follow-ups", ran(1, 1, 2, "leader")),
    ("2 follow-ups", ran(1, 1, 2, "leader") + ran(2, 3, 4, leader=1) + ran(3, 5, 6, leader=1)),
    ("worker lived", ran(1, 1, 2) + hit(3, "SIGSTOP") + ran(1, 4, 5, process=2)),
    ("twice at once", ran(1, 1, None) + ran(1, 2, 3, process=2) + hit(4, "SIGKILL")),
    ("Twins", ran(1, 1, 3, "twin", key=0) + ran(2, 2, 4, "twin", key=0)),
    ("concurrency", [e for job in (1, 2, 3) for e in ran(job, job, 9, "report", key=0)]),
    ("'ticker' was exceeded", paced("tick", [10]) + paced("export", [4_000], key=1)),
    ("'ticker' was exceeded", paced("tick", range(10, 100_000, 9_000))),
    ("'domain' was exceeded", paced("mail", range(10, 70, 10))),
]


@pytest.mark.parametrize(("words", "entries"), BROKEN)
def test_a_broken_promise_is_found(words, entries):
    assert any(words in violation for violation in violations(entries))


def test_a_job_that_ran_must_have_succeeded_in_the_store():
    assert violations(ran(1, 1, 2), "ready") == ["Job 1 ran, but the store has it as ready."]


def test_what_the_guarantees_allow_is_not_blamed():
    rerun = acked(1) + ran(1, 1, None) + hit(2, "SIGKILL") + ran(1, 3, 4, process=2)
    bursts = paced("mail", range(10, 60, 10)) + paced("mail", range(110, 160, 10), key=1)
    assert violations(rerun + bursts + paced("tick", [1_000, 6_000, 16_000])) == []
