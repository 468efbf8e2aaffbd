"""The names that applications may rely on. Adding or removing one is a decision, made here."""

import ast
import importlib
from pathlib import Path

import pytest

import asyncq

PUBLIC = {
    "asyncq": """
        AsyncqError AttemptStopped Call Concurrency CurrentJob Deadlock Event Fail Failure
        InvalidArguments InvalidResult Job JobFailed JobInfo JobNotFound JobState Overview
        ProcessDied Queue QueueFull Rate Sample SessionExpired Snooze StoreError StoreUnavailable
        Task TaskOptions UsageError Worker current_job task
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
