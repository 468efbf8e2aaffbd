"""The site's background work."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextvars import ContextVar

from asyncq import Job, JobInfo, Queue, SessionExpired, current_job, notify
from examples.cms.database import PATH, query, signed_in_user, transaction

queue = Queue(PATH)
current_user: ContextVar[str] = ContextVar("current_user")


# These two need nobody's rights, so they run even after their user has signed out.


@queue.task(unique=True)
async def reindex(page_id: int) -> None:
    (page,) = await query("SELECT title, body FROM pages WHERE id = ?", page_id)
    words = set(re.findall(r"\w+", f"{page['title']} {page['body']}".lower()))
    async with transaction() as db:
        await db.execute("DELETE FROM words WHERE page = ?", [page_id])
        await db.executemany("INSERT INTO words VALUES (?, ?)", [(w, page_id) for w in words])
    current_job().then(rebuild_sitemap())


@queue.task(unique=True)
async def rebuild_sitemap() -> None:
    pages = await query("SELECT id FROM pages ORDER BY id")
    paths = "".join(f"/pages/{page['id']}\n" for page in pages)
    await query("REPLACE INTO files VALUES ('sitemap', ?)", paths)


# The export's three steps run as their user, and expire when that user signs out.


@queue.restore_session
async def sign_in(session_id: str) -> AsyncIterator[None]:
    user = await signed_in_user(session_id)
    if user is None:
        raise SessionExpired("The user has signed out.")
    current_user.set(user)
    yield


async def address_of_user(info: JobInfo) -> list[str]:
    rows = await query("SELECT user FROM sessions WHERE id = ?", current_job().session)
    return [f"{row['user']}@example.org" for row in rows]


mail_about_export = notify.email(
    to=address_of_user,
    subject=lambda info: f"Your export ended: {info.state}",
    sender="The CMS <cms@example.org>",
    host="127.0.0.1",
    port=int(os.environ.get("CMS_SMTP_PORT", 8025)),
    security="none",
)


async def show_progress(step: int, message: str) -> None:
    """Stands in for slow work, so that there is something to watch."""
    for tick in range(10):
        current_job().progress((step - 1 + tick / 10) / 3, f"Step {step} of 3: {message}")
        await asyncio.sleep(0.2)


@queue.task(as_user=True)
async def collect_pages() -> list[int]:
    await show_progress(1, "collecting pages")
    pages = await query("SELECT id FROM pages WHERE author = ? ORDER BY id", current_user.get())
    return [page["id"] for page in pages]


@queue.task(as_user=True)
async def render_pages(collected: Job[list[int]]) -> list[str]:
    await show_progress(2, "rendering pages")
    sql = "SELECT title, body FROM pages WHERE id = ?"
    pages = [page for page_id in await collected.result() for page in await query(sql, page_id)]
    return [f"## {page['title']}\n\n{page['body']}\n" for page in pages]


@queue.task(as_user=True, on_finished=mail_about_export)
async def pack_export(rendered: Job[list[str]]) -> str:
    await show_progress(3, "packing")
    return "\n".join([f"# Pages by {current_user.get()}\n", *await rendered.result()])
