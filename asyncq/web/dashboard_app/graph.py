"""The jobs around one job, laid out from left to right in the order in which they run."""

from collections import defaultdict
from contextlib import suppress
from graphlib import TopologicalSorter
from typing import NamedTuple

from asyncq import Job, JobInfo, JobNotFound, Queue

_GENERATIONS = 2  # in each direction
_WIDEST = 8  # jobs in a generation
_WIDTH, _HEIGHT, _GAP = 168, 46, 56
_COLUMN, _ROW = _WIDTH + _GAP, _HEIGHT + 16
_MARGIN = 20  # room for the edges that arch over a column

type Edge = tuple[int, int]  # parent, child


class Node(NamedTuple):
    job: JobInfo
    x: int
    y: int


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[str]  # SVG paths
    width: int
    height: int
    partial: bool
    box: tuple[int, int] = (_WIDTH, _HEIGHT)


async def graph_around(queue: Queue, centre: JobInfo) -> Graph | None:
    jobs = {centre.id: centre}
    edges: set[Edge] = set()
    partial = False
    for relatives_of in (Job.parents, Job.children):
        generation = [centre.id]
        for _ in range(_GENERATIONS):
            previous, generation = generation, []
            for job in previous:
                relatives: list[JobInfo] = []
                with suppress(JobNotFound):  # pruned just now
                    relatives = await relatives_of(queue.job(job), _WIDEST + 1)
                for other in relatives:
                    if other.id not in jobs and len(generation) < _WIDEST:
                        jobs[other.id] = other
                        generation.append(other.id)
                    if other.id in jobs:
                        upward = relatives_of is Job.parents
                        edges.add((other.id, job) if upward else (job, other.id))
                    else:
                        partial = True
    return _lay_out(jobs, edges, partial) if edges else None


def _lay_out(jobs: dict[int, JobInfo], edges: set[Edge], partial: bool) -> Graph:
    parents = {job: [parent for parent, child in edges if child == job] for job in jobs}
    order = list(TopologicalSorter(parents).static_order())
    depth: dict[int, int] = {}
    for job in order:
        depth[job] = max((depth[parent] + 1 for parent in parents[job]), default=0)
    for job in reversed(order):  # a parent stands as near to its children as it can
        below = [depth[child] - 1 for parent, child in edges if parent == job]
        depth[job] = min(below, default=depth[job])
    columns: defaultdict[int, list[int]] = defaultdict(list)
    for job in jobs:
        columns[depth[job]].append(job)
    rows = max(map(len, columns.values()))
    nodes = {}
    for column, members in sorted(columns.items()):
        top = _MARGIN + (rows - len(members)) * _ROW // 2
        for row, job in enumerate(members):
            nodes[job] = Node(jobs[job], 4 + column * _COLUMN, top + row * _ROW)
    curves = [_curve(nodes[parent], nodes[child]) for parent, child in sorted(edges)]
    width = max(columns) * _COLUMN + _WIDTH + 8
    return Graph(list(nodes.values()), curves, width, _MARGIN + rows * _ROW, partial)


def _curve(parent: Node, child: Node) -> str:
    x1, y1 = parent.x + _WIDTH, parent.y + _HEIGHT // 2
    x2, y2 = child.x, child.y + _HEIGHT // 2

    def bend(x: int, start: int, end: int) -> str:
        return f"C{x + _GAP // 2},{start} {x + _GAP // 2},{end} {x + _GAP},{end}"

    if x2 - x1 == _GAP:
        return f"M{x1},{y1}{bend(x1, y1, y2)}"
    above = _MARGIN // 3
    return f"M{x1},{y1}{bend(x1, y1, above)}H{x2 - _GAP}{bend(x2 - _GAP, above, y2)}"
