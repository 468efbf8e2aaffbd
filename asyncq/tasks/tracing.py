"""OpenTelemetry spans for enqueues and attempts, by the messaging conventions.

asyncq never imports OpenTelemetry first, so an application that does not use it pays nothing.
"""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

lazy from opentelemetry.trace import SpanKind, StatusCode, get_current_span, get_tracer
lazy from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from asyncq.values.limits import Snooze


def is_tracing() -> bool:
    trace = sys.modules.get("opentelemetry.trace")
    # Libraries import the API on their own; only a provider means that somebody listens.
    return trace is not None and type(trace.get_tracer_provider()) is not trace.ProxyTracerProvider


def current_trace() -> str | None:
    """The current span's W3C headers, as text to store with a job."""
    if not is_tracing():
        return None
    carrier: dict[str, str] = {}
    _propagator().inject(carrier)
    return json.dumps(carrier) if carrier else None


def send_span(task: str, count: int) -> AbstractContextManager[Any]:
    batch = {"messaging.batch.message_count": count} if count != 1 else {}
    return _span("send", task, SpanKind.PRODUCER, None, batch)


def process_span(
    task: str, job_id: int, attempt: int, stored: str | None
) -> AbstractContextManager[Any]:
    parent = _propagator().extract(json.loads(stored)) if stored else None
    attributes = {"messaging.message.id": str(job_id), "asyncq.attempt": attempt}
    return _span("process", task, SpanKind.CONSUMER, parent, attributes)


@contextmanager
def failing(
    span: AbstractContextManager[Any], describe: Callable[[BaseException], str]
) -> Iterator[None]:
    """Enter `span`, and mark it with any exception in words that are safe to export."""
    with span as current:
        try:
            yield
        except Snooze:
            raise
        except BaseException as error:
            current.set_attribute("error.type", type(error).__qualname__)
            current.set_status(StatusCode.ERROR, describe(error))
            raise


def mark_failed(description: str) -> None:
    """Mark the current span, for an exception that was caught elsewhere."""
    span = get_current_span()
    span.set_attribute("error.type", description.partition(":")[0])
    span.set_status(StatusCode.ERROR, description)


def _span(
    operation: str, task: str, kind: Any, parent: Any, attributes: dict[str, Any]
) -> AbstractContextManager[Any]:
    return get_tracer("asyncq").start_as_current_span(
        f"{operation} {task}",
        context=parent,
        kind=kind,
        record_exception=False,  # its text might show a session id
        set_status_on_exception=operation == "send",
        attributes={
            "messaging.system": "asyncq",
            "messaging.operation.name": operation,
            "messaging.operation.type": operation,
            "messaging.destination.name": task,
            **attributes,
        },
    )


def _propagator() -> Any:
    return TraceContextTextMapPropagator()
