"""Three worker processes share an API's allowance, and back off together when it tightens.

Run it with: python examples/strict_api.py    (it needs httpx)

The API is a server that this program starts on loopback.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import AsyncIterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import httpx

from asyncq import Queue, Rate, Snooze, current_job

# The application, as each worker process imports it.

queue = Queue()  # at $ASYNCQ_URL

# The API allows 40 a second in bursts of 10. A smaller burst leaves room for uneven latency.
API_RATE = Rate(40, per=1, burst=5)


@queue.on_worker
async def http_client() -> AsyncIterator[httpx.AsyncClient]:
    api, headers = os.environ["API_URL"], {"Worker": str(os.getpid())}
    async with httpx.AsyncClient(base_url=api, headers=headers, trust_env=False) as client:
        await client.get("/hello")
        yield client


@queue.task(rate=API_RATE)
async def fetch(item: int) -> None:
    response = await current_job().resources.get(f"/items/{item}")
    if response.status_code == 429:
        # Put this job back, and close the rate for every worker.
        raise Snooze(float(response.headers["Retry-After"]), hold=API_RATE)
    response.raise_for_status()


# The API, which knows nothing of the queue.

USUAL, TIGHTENED, BURST = 40, 10, 10
TIGHTENS_AT, ENDS_AT = 4, 7  # seconds after the first request


class Request(NamedTuple):
    at: float
    worker: str
    allowed: bool


class Api(ThreadingHTTPServer):
    request_queue_size = 100

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.workers: set[str] = set()
        self.requests: list[Request] = []
        self.began: float | None = None
        self.tokens = float(BURST)
        self.lock = threading.Lock()

    def admit(self, worker: str) -> bool:
        with self.lock:
            self.began = self.began or time.monotonic()
            now = time.monotonic() - self.began
            elapsed = now - self.requests[-1].at if self.requests else 0
            rate = USUAL if now < TIGHTENS_AT else TIGHTENED
            self.tokens = min(self.tokens + elapsed * rate, BURST)
            allowed = self.tokens >= 1
            self.tokens -= allowed
            self.requests.append(Request(now, worker, allowed))
            return allowed


class Handler(BaseHTTPRequestHandler):
    server: Api

    def do_GET(self) -> None:
        self.server.workers.add(worker := self.headers["Worker"])
        if self.path == "/hello" or self.server.admit(worker):
            self.send_response_only(204)
        else:
            self.send_response_only(429)
            self.send_header("Retry-After", "1")
        self.end_headers()


# The demonstration.


def report(requests: list[Request]) -> None:
    for title, start, end, allowance in (
        (f"At {USUAL} a second", 0, TIGHTENS_AT, BURST + USUAL * TIGHTENS_AT),
        (f"Tightened to {TIGHTENED}", TIGHTENS_AT, ENDS_AT, None),
    ):
        part = [request for request in requests if start <= request.at < end]
        served = sum(request.allowed for request in part)
        share = f" ({served / allowance:.0%} of the allowance)" if allowance else ""
        silence = max((b.at - a.at for a, b in pairwise(part)), default=0)
        print(f"{title}: {served} served{share}, {len(part) - served} refused with 429.")
        print(f"  The longest that all workers kept silent: {silence:.2f} s")
    print("\nEach mark is 100 ms: . served, X refused, blank for silence.")
    for worker in sorted({request.worker for request in requests}):
        marks = [" "] * (ENDS_AT * 10)
        for request in sorted(requests, key=lambda request: not request.allowed):
            if request.worker == worker and request.at < ENDS_AT:
                marks[int(request.at * 10)] = "." if request.allowed else "X"
        print(f"{worker:>7} |{''.join(marks)}|")


def main(folder: str, api: Api) -> None:
    store, log = f"{folder}/jobs.db", Path(folder, "output.log")
    with log.open("w") as output:
        workers = subprocess.Popen(
            [sys.executable, "-m", "asyncq", "worker", "strict_api:queue", "--processes", "3"],
            cwd=Path(__file__).parent,
            env=os.environ
            | {"ASYNCQ_URL": store, "API_URL": f"http://127.0.0.1:{api.server_port}"},
            stderr=output,
        )
    try:
        while len(api.workers) < 3:
            if workers.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        print(f"{len(api.workers)} worker processes are up.\n", flush=True)
        Queue(store).sync.enqueue_many(fetch(item) for item in range(500))
        while not api.began or time.monotonic() < api.began + ENDS_AT:
            time.sleep(0.05)
    finally:
        workers.terminate()
        workers.wait()
    report(api.requests)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Api() as api:
        threading.Thread(target=api.serve_forever, daemon=True).start()
        main(folder, api)
