"""Naming the running job in log records."""

import functools
import logging
from typing import Any

from asyncq.tasks.current_job import running_job


@functools.cache
def label_log_records() -> None:
    """Give every log record `asyncq_job_id` and `asyncq_task`, which are None outside a job."""
    make = logging.getLogRecordFactory()

    def make_labelled(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record, job = make(*args, **kwargs), running_job.get()
        record.asyncq_job_id = job and job.id
        record.asyncq_task = job and job.task
        return record

    logging.setLogRecordFactory(make_labelled)
