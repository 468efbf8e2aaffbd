"""Generated bodies, interrupted at every point, against a run that stays in memory.

The default run is short. ASYNCQ_TEST_EXAMPLES=5000 tries that many seeds.
"""

import os
import re
from contextlib import contextmanager
from random import Random

import pytest

from asyncq.testing import stepped_worker
from asyncq.worker.workflows import body
from asyncq.worker.workflows.body_loop import BodyLoop
from asyncq.worker.workflows.residents import Residents
from tests.workflows.trials import App, Trial

SEEDS = range(int(os.environ.get("ASYNCQ_TEST_EXAMPLES", 0)) or 13)
_add_turns = Residents.add_turns


@contextmanager
def interrupted(parks=False, loses=None):
    """`loses` tells of each turn whether the worker drops it, and all that it has in memory."""
    asked = set()

    def add_turns(residents, request):
        _add_turns(residents, request)
        new = {(t.workflow, t.records[0].seq) for t in request.turns if t.records} - asked
        asked.update(new)
        if new and loses():
            turns, request.turns = request.turns, []
            residents.give_back(turns)
            residents.put_all_back()
            _add_turns(residents, request)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stepped_worker, "_REPLAYS", 10**6 if parks else 0)
        if loses:
            patch.setattr(Residents, "add_turns", add_turns)
        yield


def common(notes):
    return [shared for shared, _ in notes]


def story(trial):
    """All that must not depend on interruptions."""
    error = re.sub(r"[Jj]ob \d+", "", (trial.info.error or "").partition("\n")[0])
    notes = [note for _, runs in sorted(trial.runs.items()) for note in common(runs[-1])]
    # Steps that are cancelled together stop at one instant, in any order.
    stops = [note for note in notes if str(note[-1]).endswith("raised CancelledError")]
    return [
        *(note for note in notes if note not in stops),
        sorted(stops),
        (trial.info.state, trial.result, error),
        sorted(trial.done.items()),
        sorted((info.task, info.state) for info in trial.jobs),
    ]


def check_promises(trial):
    assert [info for info in trial.jobs if not info.state.finished] == []
    workflows = [info for info in trial.jobs if info.task in ("interpret", "hurry")]
    assert trial.endings == {info.id: 1 for info in workflows}
    for info in workflows:  # and not of a divergence, or of an assertion in the body
        assert not re.search("UsageError|AssertionError", info.error or ""), info.error
    assert [name for name, count in trial.done.items() if count > 1] == []


def check_replays(trial, view=list):
    for *earlier, last in trial.runs.values():
        for notes in earlier:
            assert view(notes) == view(last)[: len(notes)]


@pytest.mark.parametrize("seed", SEEDS)
async def test_interruptions_change_nothing(queue, box, seed, monkeypatch):
    # A set of tasks has one order in each workflow, and these three need the same.
    monkeypatch.setattr(body, "BodyLoop", lambda _, set_timer: BodyLoop(0, set_timer))
    app = App(queue)
    with interrupted():
        calm = await Trial(app, seed).run(box)
    check_promises(calm)
    assert len(calm.runs["0"]) == 1

    with interrupted(parks=True):
        parked = await Trial(app, seed).run(box)
    check_promises(parked)
    check_replays(parked)
    assert story(parked) == story(calm)
    assert len(parked.runs["0"]) > 1

    with interrupted(loses=lambda: True):
        lossy = await Trial(app, seed).run(box)
    check_promises(lossy)
    check_replays(lossy, common)  # a lost first turn takes its seed with it
    assert story(lossy) == story(calm)
    assert len(lossy.runs["0"]) > 1


@pytest.mark.parametrize("seed", SEEDS)
async def test_ties_fall_the_same_way_on_every_replay(queue, box, seed):
    app, dice = App(queue), Random(seed)
    with interrupted(parks=True):
        parked = await Trial(app, seed, ties=True).run(box)
    check_promises(parked)
    check_replays(parked)

    with interrupted(loses=lambda: dice.random() < 0.3):
        check_promises(await Trial(app, seed, ties=True).run(box))
