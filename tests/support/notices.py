"""Jobs whose endings are reported by the task under test."""

from asyncq import Fail


async def end_a_job(queue, box, notice, error=None, **options):
    """Run a job with `on_finished=notice`, and give the handle of the notice's job."""

    @queue.task(on_finished=notice)
    async def export(private: str = "") -> str:
        if error:
            raise Fail(error)
        return private

    await queue.enqueue(export("private text"), **options)
    await box.run()
    (info,) = await queue.jobs(task=notice)
    return queue.job(info.id)


async def all_recorded(job, caplog):
    """What the store and the log hold about a job."""
    return f"{await job.info()!r} {await job.failures()!r} {caplog.text}"
