"""A newsletter of 1,500 mails keeps to two rates, while a password reset goes out at once.

Run it with: python examples/newsletter.py    (it needs aiosmtpd and aiosmtplib)

The mails go by SMTP to a server that this program starts on loopback, and no further.
"""

import asyncio
import tempfile
from bisect import bisect_left

import aiosmtplib
from aiosmtpd.smtp import SMTP, Envelope

import asyncq
from asyncq import JobInfo, Queue, Rate

READERS = {"big.example": 600, "mid.example": 450, "small.example": 300, "tiny.example": 150}


def domain(to: str) -> str:
    return to.rpartition("@")[2]


MINIMUM_INTERVAL = Rate.every(0.004)
PER_DOMAIN = Rate(80, per=1, burst=20, key=domain)


@asyncq.task(rate=[MINIMUM_INTERVAL, PER_DOMAIN])
async def send_mail(port: int, to: str, subject: str) -> None:
    await aiosmtplib.send(
        f"From: news@site.example\nTo: {to}\nSubject: {subject}\n\nHello!\n",
        sender="news@site.example",
        recipients=[to],
        hostname="127.0.0.1",
        port=port,
        local_hostname="localhost",
    )


class Inbox:
    def __init__(self) -> None:
        self.recipients: list[str] = []

    async def handle_DATA(self, server: SMTP, session: object, envelope: Envelope) -> str:
        self.recipients += envelope.rcpt_tos
        return "250 OK"


def print_pace(name: str, jobs: list[JobInfo], rate: Rate) -> None:
    starts = sorted(job.started_at.timestamp() for job in jobs)
    busiest = max(bisect_left(starts, start + 1) - n for n, start in enumerate(starts))
    print(
        f"{name:<14} {len(jobs):4} mails in {starts[-1] - starts[0]:4.1f} s, "
        f"{busiest:3} in the busiest second (limit: {rate})"
    )


async def main(folder: str) -> None:
    inbox = Inbox()
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(inbox, hostname="localhost"), "127.0.0.1", 0
    )
    port = server.sockets[0].getsockname()[1]
    queue = Queue(f"{folder}/jobs.db")
    queue.include(send_mail)
    async with server, queue, queue.worker():
        readers = [f"reader{n}@{name}" for name, count in READERS.items() for n in range(count)]
        await queue.enqueue_many(send_mail(port, to, "Our news") for to in readers)
        print(f"Enqueued a newsletter to {len(readers)} readers.", flush=True)
        await asyncio.sleep(1)

        # The same task, the same limits and the busiest domain, with no priority.
        reset = await queue.enqueue(send_mail(port, "forgetful@big.example", "Password reset"))
        await reset.result()
        info = await reset.info()
        waited = (info.finished_at - info.created_at).total_seconds()
        overtaken = len(readers) - inbox.recipients.index("forgetful@big.example")
        print(f"A password reset took {waited * 1000:.0f} ms, and overtook {overtaken} mails.\n")

        while await queue.count(unfinished=True):
            await asyncio.sleep(0.1)
        jobs = await queue.jobs(limit=2000)
    for name in READERS:
        print_pace(name, [job for job in jobs if domain(job.args["to"]) == name], PER_DOMAIN)
    print_pace("all", jobs, MINIMUM_INTERVAL)
    mails, people = len(inbox.recipients), len(set(inbox.recipients))
    print(f"\nThe server received {mails} mails for {people} different people.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder))
