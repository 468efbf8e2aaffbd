"""A program that prints its spans. OpenTelemetry's provider can be set only once in a process."""

import asyncio
import json

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from asyncq import Queue, Snooze, current_job

queue = Queue()
tracer = trace.get_tracer("application")
snoozed = []


@queue.task(retries=1, backoff=0)
async def flaky() -> None:
    if current_job().attempt == 1:
        raise ValueError(f"not for {current_job().session}")
    current_job().then(threaded())


@queue.task
def threaded() -> None:
    tracer.start_span("inside").end()


@queue.task
async def sleepy() -> None:
    if not snoozed:
        snoozed.append(True)
        raise Snooze(0)


@queue.task
async def plain() -> None: ...


@queue.task
async def step() -> None: ...


@queue.workflow
async def flow() -> None:
    with tracer.start_as_current_span("phase"):
        await step()
    raise ValueError("no more")


async def main():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    async with queue:
        await queue.enqueue(plain())  # before anybody listens
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        trace.set_tracer_provider(provider)
        with tracer.start_as_current_span("request"):
            await queue.enqueue(flaky(), session="secret-session")
        with tracer.start_as_current_span("batch"):
            await queue.enqueue_many([sleepy(), sleepy()])
        await queue.enqueue(flow())
        with tracer.start_as_current_span("around the worker"):
            await queue.worker().run(until_empty=True)
    print(json.dumps([json.loads(span.to_json()) for span in exporter.get_finished_spans()]))


if __name__ == "__main__":
    asyncio.run(main())
