"""The overview as `asyncq status` lays it out."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from asyncq import JobState, Overview
from asyncq.cli.common import counted
from asyncq.overview import ScheduleSummary, TaskSummary, WorkerSummary
from asyncq.values.checks import printable
from asyncq.values.figures import amount, span

_ALWAYS_SHOWN = ("ready", "running", "succeeded", "failed")

type Row = Sequence[str | Text]


def report(overview: Overview) -> Text:
    """Lines are never wrapped or cut, so that no figure is lost and `grep` finds whole rows."""
    lines = [Text(f"{printable(overview.store)} at {overview.at:%Y-%m-%d %H:%M:%S} UTC"), Text()]
    if overview.paused:
        lines += [Text("The queue is paused; `asyncq resume --all` lifts that.", "yellow"), Text()]
    lines += _tasks(overview)
    if overview.incoming:
        lines.append(Text(f"Not counted yet: {counted(overview.incoming)} from transactions."))
    if overview.limits:
        rows = [(limit.label, limit.summary) for limit in overview.limits]
        lines += [Text(), *_table(("Limit", "Now"), rows)]
    if overview.settings or overview.more_settings:
        lines += [Text(), *_table(("Set at run time",), [(s.summary,) for s in overview.settings])]
    if overview.more_settings:
        lines.append(Text(f"and {overview.more_settings:,} more"))
    if notable := [each for each in overview.schedules if each.paused or each.stored]:
        lines += [Text(), schedule_table(notable)]
    if overview.workers:
        head = ("Worker", "Host", "PID", "Running", "Slots", "Up", "State")
        rows_of_workers = [_worker(worker, overview) for worker in overview.workers]
        lines += [Text(), *_table(head, rows_of_workers, words=2)]
    else:
        lines += [Text(), Text("No worker is running.", "yellow")]
    return Text("\n").join(lines)


def schedule_table(schedules: Sequence[ScheduleSummary]) -> Text:
    head = ("Schedule", "Task", "Group", "Timing", "In", "Last job", "Next")
    return Text("\n").join(_table(head, [_schedule(each) for each in schedules], words=5))


def _schedule(schedule: ScheduleSummary) -> Row:
    return (
        schedule.name,
        schedule.task,
        schedule.group or "-",
        schedule.timing,
        "store" if schedule.stored else "code",
        str(schedule.last_job or "-"),
        f"{schedule.next_at:%Y-%m-%d %H:%M:%S} UTC"
        if schedule.next_at
        else Text("paused" if schedule.paused else "no worker", "yellow"),
    )


def _tasks(overview: Overview) -> Iterator[Text]:
    if not (tasks := [task for task in overview.tasks if task.in_use]):
        yield Text("There are no jobs.")
        return
    states = [state for state in JobState if state in _ALWAYS_SHOWN or overview.count(state)]
    head = ("Task", *(state.title() for state in states), "Oldest wait", "Per second", "")
    yield from _table(head, [_task(task, states) for task in tasks])


def _task(task: TaskSummary, states: list[JobState]) -> Row:
    return (
        task.name,
        *(f"{task.counts[state]:,}" for state in states),
        "-" if task.oldest_wait is None else span(task.oldest_wait),
        amount(task.throughput),
        Text("paused" if task.paused else "no worker" if task.stranded else "", "yellow"),
    )


def _worker(worker: WorkerSummary, overview: Overview) -> Row:
    up = span(max((overview.at - worker.started_at).total_seconds(), 0))
    state = Text(worker.summary, "" if worker.answers else "bold red")
    return (
        *map(str, (worker.id, worker.host, worker.pid, worker.running, worker.slots)),
        up,
        state,
    )


def _table(head: Sequence[str], rows: Sequence[Row], words: int = 1) -> Iterator[Text]:
    """The first `words` columns and the last hold words. Those between hold numbers."""
    cells = [[Text(title, "bold") for title in head]]
    cells += [[c if isinstance(c, Text) else Text(printable(c)) for c in row] for row in rows]
    widths = [max(cell_len(cell.plain) for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        for n, cell in enumerate(row[:-1]):
            cell.align("left" if n < words else "right", widths[n])
        line = Text("  ").join(row)
        line.rstrip()
        yield line
