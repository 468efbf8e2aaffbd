"""A small site: saves merge into one reindex, which slips between the steps of a long export.

Run it with: python examples/small_site.py [FOLDER]

It works on a temporary copy of the .md and .txt files in FOLDER, by default this project's docs.
"""

import asyncio
import itertools
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import asyncq
from asyncq import JobInfo, Queue, current_job

DOCS = Path(__file__).resolve().parents[1] / "docs"
EXPORT_STEPS = 200


@asyncq.task(debounce=0.25)  # saves of one page merge until they pause for 250 ms
def reindex(site: Path, page: str) -> None:
    text = (site / "pages" / page).read_text("utf-8", errors="replace")
    with closing(sqlite3.connect(site / "search.db")) as search, search:
        search.execute("DELETE FROM pages WHERE name = ?", [page])
        search.execute("INSERT INTO pages VALUES (?, ?)", [page, text])
    current_job().then(rebuild_sitemap(site))


@asyncq.task(debounce=0.25)
def rebuild_sitemap(site: Path) -> None:
    urls = "".join(f"<url><loc>https://example.org/{quote(p)}</loc></url>" for p in pages_of(site))
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'
    (site / "sitemap.xml").write_text(sitemap)


@asyncq.task
async def export(site: Path, step: int, latency: float) -> None:
    """Append one slice of the snapshot. Only steps that run in order give a true copy."""
    snapshot = (site / "snapshot").read_bytes()
    start, end = (len(snapshot) * n // EXPORT_STEPS for n in (step - 1, step))
    await asyncio.sleep(latency)  # as if it went over a slow line
    with (site / "export").open("ab") as file:
        file.write(snapshot[start:end])


async def save(queue: Queue, site: Path, page: str, line: str) -> None:
    with (site / "pages" / page).open("a", encoding="utf-8") as file:
        file.write(f"\n{line}\n")
    await queue.enqueue(reindex(site, page))


async def start_export(queue: Queue, site: Path, latency: float) -> None:
    (site / "snapshot").write_bytes(b"".join(map(Path.read_bytes, (site / "pages").iterdir())))
    await queue.chain(export(site, step, latency) for step in range(1, EXPORT_STEPS + 1))


def create_site(site: Path, source: Path = DOCS) -> None:
    (site / "pages").mkdir()
    for file in (*source.glob("*.md"), *source.glob("*.txt")):
        (site / "pages" / file.name).write_bytes(file.read_bytes())
    if not pages_of(site):
        sys.exit(f"There is no .md or .txt file in {source}; name a folder that has some.")
    with closing(sqlite3.connect(site / "search.db")) as search:
        search.execute("CREATE VIRTUAL TABLE pages USING fts5(name UNINDEXED, text)")


def pages_of(site: Path) -> list[str]:
    return sorted(file.name for file in (site / "pages").iterdir())


def print_timeline(jobs: list[JobInfo]) -> None:
    jobs = sorted(jobs, key=lambda job: job.started_at)
    for task, group in itertools.groupby(jobs, key=lambda job: job.task):
        run = list(group)
        if task == "export":
            detail = f"steps {run[0].args['step']}-{run[-1].args['step']}"
        else:
            detail = ", ".join(job.args.get("page", "sitemap.xml") for job in run)
        seconds = (run[0].started_at - jobs[0].started_at).total_seconds()
        print(f"{seconds:5.2f} s  {task:<16} {detail}")


async def print_outcome(queue: Queue, site: Path, saves: int, last_word: str) -> None:
    reindexes, rebuilds = [await queue.count(task=task) for task in (reindex, rebuild_sitemap)]
    print(f"{saves} saves led to {reindexes} runs of reindex and {rebuilds} of rebuild_sitemap.")
    with closing(sqlite3.connect(site / "search.db")) as search:
        found = search.execute("SELECT name FROM pages(?) ORDER BY name", [last_word]).fetchall()
    print(f"A search for the last edit finds: {', '.join(name for (name,) in found)}")
    print(f"Pages in the sitemap: {(site / 'sitemap.xml').read_text().count('<url>')}")
    intact = (site / "export").read_bytes() == (site / "snapshot").read_bytes()
    print(f"The export is {'whole and in order' if intact else 'damaged'}.")


async def main(site: Path) -> None:
    queue = Queue(site / "jobs.db")
    queue.include(reindex, rebuild_sitemap, export)
    edited = pages_of(site)[:3]
    print(f"One slot runs a {EXPORT_STEPS}-step export while we keep saving {', '.join(edited)}.\n")
    async with queue, queue.worker(concurrency=1):
        await start_export(queue, site, latency=0.015)
        for edit in range(1, 11):
            await asyncio.sleep(1.2 if edit == 6 else 0.05)  # two bursts of five
            for page in edited:
                await save(queue, site, page, f"edit{edit}")
        while await queue.count(unfinished=True):
            await asyncio.sleep(0.1)
        print_timeline(await queue.jobs(limit=1000))
        print()
        await print_outcome(queue, site, 10 * len(edited), "edit10")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        create_site(Path(folder), *map(Path, sys.argv[1:2]))
        asyncio.run(main(Path(folder)))
