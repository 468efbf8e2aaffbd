"""The warning about an attempt that runs on and on."""

from tests.support.waiting import until


async def test_a_long_attempt_without_a_timeout_is_reported_again_and_again(
    queue, gate, caplog, monkeypatch
):
    monkeypatch.setattr("asyncq.worker.slots._LONG_ATTEMPT", 0.1)
    monkeypatch.setattr("asyncq.worker.loop.PERIOD", 20_000)
    endless, bounded = gate.task("endless"), gate.task("bounded", timeout=3600)
    job, _ = await queue.enqueue_many([endless(), bounded()])
    async with queue.worker():
        await until(lambda: caplog.text.count(f"Job {job.id} (endless) has been running") >= 2)
        gate.open(0)
    assert {record.levelname for record in caplog.records} == {"WARNING"}
    assert "bounded" not in caplog.text


async def test_the_warning_comes_once_every_ten_minutes(queue, gate, caplog, monkeypatch):
    now, looks = 1.0, []

    def clock():
        looks.append(now)
        return now

    monkeypatch.setattr("asyncq.worker.slots.perf_counter", clock)
    monkeypatch.setattr("asyncq.worker.runner.perf_counter", clock)
    monkeypatch.setattr("asyncq.worker.loop.PERIOD", 10_000)
    await queue.enqueue(gate.task()())
    async with queue.worker():
        await gate.has_started(1)
        for minutes, warnings in [(9, 0), (11, 1), (19, 1), (21, 2)]:
            now = minutes * 60.0
            looks.clear()
            await until(lambda: len(looks) >= 3)
            assert caplog.text.count("has been running") == warnings
        gate.open(0)
    assert "for 10 minutes" in caplog.text and "for 20 minutes" in caplog.text
