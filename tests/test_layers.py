"""What import-linter cannot see: statements stand only in the layers that are for them."""

import ast
import re
from pathlib import Path

import asyncq

PACKAGE = Path(asyncq.__file__).parent
SQL = re.compile(r"\b(SELECT|INSERT INTO|UPDATE|DELETE FROM|ON CONFLICT|WHERE|IS NULL)\b")
RUNS_SQL = {"fetch", "fetch_bulk", "execute", "column", "select", "raw", "checkpoint", "log_entry"}


def files_with_sql():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_text = isinstance(node, ast.Constant) and SQL.search(str(node.value))
            on_work = isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in (
                *("work", "reader"),
            )
            if is_text or (on_work and node.attr in RUNS_SQL):
                yield path.relative_to(PACKAGE)


def test_only_the_tables_and_the_store_have_statements():
    assert {path.parts[0] for path in files_with_sql()} == {"tables", "store"}
