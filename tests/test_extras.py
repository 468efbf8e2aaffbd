"""An optional part names its extra when a package is missing."""

import pytest

from tests.support.stores import sqlite_only


@sqlite_only
@pytest.mark.parametrize(("extra", "package"), [("web", "starlette"), ("notify", "aiosmtplib")])
async def test_the_error_says_what_to_install(processes, extra, package):
    script = processes.script(f"""
        sys.modules["{package}"] = None
        try:
            import asyncq.{extra}
        except ImportError as error:
            print(isinstance(error, asyncq.AsyncqError), error)
    """)
    hint = f"True asyncq.{extra} needs {package}: pip install 'asyncq[{extra}]'.\n"
    assert await script.succeeds() == hint
