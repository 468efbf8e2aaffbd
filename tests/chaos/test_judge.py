"""The judge finds each kind of broken promise in a made-up log."""

import pytest

from tests.chaos.judge import Judge, Workflow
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


def stepped(job, start, end, place, workflow=100, process=1, **saw):
    """A step whose result is its start."""
    facts = {"workflow": workflow, "place": place, "saw": saw, "result": start}
    return ran(job, start, end, "step", process, **facts)


def violations(entries, state="succeeded", workflows=()):
    states = {entry.facts["job"]: state for entry in entries if entry.event == "start"}
    states |= {workflow.job: state for workflow in workflows}
    return Judge(sorted(entries, key=lambda entry: entry.at), states, (), workflows).violations()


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
    ("became 2 jobs", stepped(1, 1, 2, "a") + stepped(2, 3, 4, "a")),
    (
        "after it was acted on",
        stepped(1, 1, 2, "a")
        + stepped(2, 3, 4, "b", a=1)
        + hit(5, "SIGKILL")
        + stepped(1, 6, 7, "a", process=2),
    ),
    ("wrong result", stepped(1, 1, 2, "a") + stepped(2, 3, 4, "b") + stepped(3, 5, 6, "c", a=3)),
    ("wrong result", stepped(1, 1, None, "a") + stepped(2, 3, 4, "b", a=1)),
    ("wrong result", stepped(1, 1, 2, "last", **{"signal 1": "signal 0 for 100"})),
    ("too early", stepped(1, 1, 2, "b") + stepped(2, 199_000, 199_001, "rested", b=1)),
]


@pytest.mark.parametrize(("words", "entries"), BROKEN)
def test_a_broken_promise_is_found(words, entries):
    assert any(words in violation for violation in violations(entries))


def guarded(job, start, end):
    """A workflow's log, with its follow-up, and the workflow."""
    entries = stepped(job + 1, start, start + 1, "a", job)
    entries += stepped(job + 2, end, end + 1, "b", job, a=start)
    entries += ran(job + 3, end + 2, end + 3, "follower", leader=job)
    return entries, Workflow(job, "guarded", job, {"a": start, "b": end})


@pytest.mark.parametrize(
    ("words", "result"),
    [("wrong result for 'b'", {"a": 1, "b": 1}), ("not its plan", {"a": 1})],
)
def test_a_workflow_must_give_the_results_of_all_its_steps(words, result):
    entries, workflow = guarded(100, 1, 5)
    [violation] = violations(entries, workflows=[workflow._replace(result=result)])
    assert words in violation


def test_a_workflow_must_end_once():
    entries, workflow = guarded(100, 1, 5)
    again = ran(1, 20, 21, "follower", leader=100)
    assert violations(entries + again, workflows=[workflow]) == ["Job 100 has 2 follow-ups."]
    assert violations(entries[:-2], workflows=[workflow]) == ["Job 100 has 0 follow-ups."]
    assert "Job 100 ran, but the store has it as failed." in violations(
        entries, "failed", [workflow._replace(result=None)]
    )


@pytest.mark.parametrize(("third_starts", "found"), [(30, 1), (55, 0)])
def test_a_workflow_counts_for_its_concurrency_between_its_steps(third_starts, found):
    logs, workflows = zip(
        guarded(100, 10, 50), guarded(200, 20, 60), guarded(300, third_starts, 70), strict=True
    )
    problems = violations([entry for log in logs for entry in log], workflows=workflows)
    assert ["over their concurrency" in problem for problem in problems] == [True] * found


def test_a_step_may_run_again_if_a_kill_came_before_its_success_was_acted_on():
    entries = stepped(1, 1, 2, "a") + hit(3, "SIGKILL") + stepped(1, 4, 5, "a", process=2)
    assert violations(entries + stepped(2, 200_005, 200_006, "rested", process=2, a=4)) == []


def test_a_job_that_ran_must_have_succeeded_in_the_store():
    assert violations(ran(1, 1, 2), "ready") == ["Job 1 ran, but the store has it as ready."]


def test_what_the_guarantees_allow_is_not_blamed():
    rerun = acked(1) + ran(1, 1, None) + hit(2, "SIGKILL") + ran(1, 3, 4, process=2)
    bursts = paced("mail", range(10, 60, 10)) + paced("mail", range(110, 160, 10), key=1)
    assert violations(rerun + bursts + paced("tick", [1_000, 6_000, 16_000])) == []
