"""The names that applications may rely on. Adding or removing one is a decision, made here."""

import ast
import importlib
from pathlib import Path

import pytest

import asyncq

PUBLIC = {
    "asyncq": """
        AsyncqError AttemptStopped Call Concurrency CurrentJob Deadlock Event Fail Failure
        HistoryEntry InvalidArguments InvalidResult Job JobFailed JobInfo JobNotFound JobState
        Overview ProcessDied Queue QueueFull Rate Sample SessionExpired Signal Snooze StoreError
        StoreUnavailable Task TaskOptions UsageError Worker WorkflowOptions current_job task
        workflow Ordered batch
    """,
    "asyncq.testing": "Sandbox sandbox",
}


@pytest.mark.parametrize("module_name", PUBLIC)
def test_the_public_names_are_these(module_name):
    module = importlib.import_module(module_name)
    assert sorted(module.__all__) == sorted(PUBLIC[module_name].split())
    for name in module.__all__:
        assert getattr(module, name).__name__ == name


def test_type_checkers_see_the_same_objects_as_programs():
    nodes = ast.walk(ast.parse(Path(asyncq.__file__).read_text()))
    imported = {
        alias.name: getattr(importlib.import_module(node.module), alias.name)
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module.startswith("asyncq.")
        for alias in node.names
    }
    assert imported == {name: getattr(asyncq, name) for name in asyncq.__all__}


def test_other_names_are_not_exported():
    assert not hasattr(asyncq, "Store")


def test_a_queue_shows_only_what_the_reference_has(tmp_path):
    reference = Path(__file__).parents[1].joinpath("docs/reference.md").read_text()
    shown = [name for name in dir(asyncq.Queue(tmp_path / "jobs.db")) if name[0] != "_"]
    assert "enqueue" in shown
    assert [name for name in shown if f"queue.{name}" not in reference] == []
