"""The small site's tasks in two processes: inside uvicorn, then under `asyncq worker`.

Run it with: python examples/two_processes.py    (it needs fastapi, uvicorn and httpx)
"""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import small_site
from fastapi import FastAPI, HTTPException
lazy import httpx  # the application itself has no use for it

from asyncq import Queue

# The application, as each process imports it.

SITE = Path(os.environ.get("SITE", "."))

queue = Queue()  # at $ASYNCQ_URL
queue.include(small_site)
app = FastAPI(lifespan=queue.lifespan)  # every uvicorn process is a worker too


@app.post("/pages/{page}")
async def save_page(page: str, line: str) -> None:
    if page not in small_site.pages_of(SITE):
        raise HTTPException(404)
    await small_site.save(queue, SITE, page, line)


@queue.on_worker
async def sign_in() -> AsyncIterator[None]:
    (SITE / f"{os.getpid()}.pid").touch()
    yield


@queue.around_job
async def sign_job() -> AsyncIterator[None]:
    yield
    with (SITE / "ran.log").open("a") as log:
        print(os.getpid(), file=log)


# The demonstration.


@asynccontextmanager
async def running(*commands: str) -> AsyncIterator[tuple[Queue, Path]]:
    """Run the commands on a new site, export it while the block runs, and print the outcome."""
    for command in commands:
        print(f"$ {command}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        small_site.create_site(site := Path(folder))
        environment = os.environ | {"SITE": folder, "ASYNCQ_URL": f"{folder}/jobs.db"}
        with (site / "output.log").open("w") as log:
            options = {"cwd": Path(__file__).parent, "env": environment, "stderr": log}
            processes = [
                subprocess.Popen([sys.executable, "-m", *command.split()], **options)
                for command in commands
            ]
        try:
            while len(workers := sorted(file.stem for file in site.glob("*.pid"))) < 2:
                if any(process.poll() is not None for process in processes):
                    sys.exit((site / "output.log").read_text())
                await asyncio.sleep(0.05)
            async with Queue(site / "jobs.db") as producer:
                await small_site.start_export(producer, site, latency=0.002)
                yield producer, site
                while await producer.count(unfinished=True):
                    await asyncio.sleep(0.1)
                await small_site.print_outcome(producer, site, len(edits(site)), "edit5")
            ran = Counter((site / "ran.log").read_text().split())
            print(*(f"Process {pid} ran {ran[pid]} jobs." for pid in workers), "", sep="\n")
        finally:
            for process in processes:
                process.terminate()
            for process in processes:
                process.wait()


def edits(site: Path) -> list[tuple[str, str]]:
    return [(page, f"edit{n}") for n in range(1, 6) for page in small_site.pages_of(site)[:3]]


async def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    transport = httpx.AsyncHTTPTransport(retries=5)  # uvicorn listens only after the lifespan began
    async with (
        running(f"uvicorn two_processes:app --workers 2 --port {port} --no-access-log") as (
            _,
            site,
        ),
        httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", transport=transport) as client,
    ):
        for page, line in edits(site):
            (await client.post(f"/pages/{page}", params={"line": line})).raise_for_status()

    async with running(*["asyncq worker two_processes:queue"] * 2) as (producer, site):
        for page, line in edits(site):
            await small_site.save(producer, site, page, line)


if __name__ == "__main__":
    asyncio.run(main())
