"""asyncq in a Starlette or FastAPI application."""

from importlib.util import find_spec

if missing := [name for name in ("starlette", "jinja2") if not find_spec(name)]:
    raise ModuleNotFoundError(
        f"asyncq.web needs {missing[0]}. Install the extra: pip install 'asyncq[web]'",
        name=missing[0],
    )
