"""The manual: its examples run, its links lead somewhere, and it covers every public name."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import asyncq

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUN_PAGE = """
import ast, asyncio, inspect, sys

flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
outcome = eval(compile(open("page.py").read(), "page.py", "exec", flags), globals())
if inspect.iscoroutine(outcome):
    asyncio.run(outcome)
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run_and_print_what_the_page_shows(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")))
    command = [sys.executable, "-c", RUN_PAGE]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    assert "never awaited" not in done.stderr
    for shown in blocks(page, "output"):
        assert shown in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text()
    methods = [
        f"{prefix}.{name}"
        for prefix, owner in (("queue", asyncq.Queue), ("job", asyncq.Job))
        for name, member in vars(owner).items()
        if not name.startswith("_") and inspect.isfunction(member)
    ]
    assert [name for name in (*asyncq.__all__, *methods) if name not in reference] == []


def test_the_architecture_page_names_only_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text())
    folders = [ROOT, ROOT / "asyncq", ROOT / "asyncq/store"]
    assert len(paths) > 50
    assert [path for path in paths if not any((each / path).exists() for each in folders)] == []
