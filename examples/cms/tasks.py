"""The site's background work."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextvars import ContextVar
from datetime import timedelta

from asyncq import JobInfo, Queue, SessionExpired, Signal, current_job, notify
from examples.cms.database import PATH, query, signed_in_user, transaction

queue = Queue(PATH)
current_user: ContextVar[str] = ContextVar("current_user")
approval = Signal("approval", bool)


# These need nobody's rights, so they run even after their user has signed out.


@queue.task(unique=True)
async def reindex(page_id: int) -> None:
    (page,) = await query("SELECT title, body FROM pages WHERE id = ?", page_id)
    words = set(re.findall(r"\w+", f"{page['title']} {page['body']}".lower()))
    async with transaction() as db:
        await db.execute("DELETE FROM words WHERE page = ?", [page_id])
        await db.executemany("INSERT INTO words VALUES (?, ?)", [(w, page_id) for w in words])


@queue.task(unique=True)
async def rebuild_sitemap() -> None:
    pages = await query("SELECT page FROM published ORDER BY page")
    paths = "".join(f"/pages/{page['page']}\n" for page in pages)
    await query("REPLACE INTO files VALUES ('sitemap', ?)", paths)


@queue.task
async def put_online(page_id: int, title: str, body: str) -> None:
    await query("REPLACE INTO published VALUES (?, ?, ?)", page_id, title, body)


@queue.task
async def close_review(workflow: int) -> None:
    await query("DELETE FROM reviews WHERE workflow = ?", workflow)


@queue.workflow
async def publish(page_id: int, title: str, body: str) -> str:
    """It is given the text, so that what goes online is what was approved."""
    job = current_job()
    try:
        is_approved = await job.wait(approval, timeout=timedelta(days=3))
    except TimeoutError:
        return "Nobody has reviewed your page in three days."
    finally:
        await close_review(job.id)
    if not is_approved:
        return "Your page was turned down."
    await put_online(page_id, title, body)
    await rebuild_sitemap()
    return "Your page is published."


# The export and its steps run as their user, and expire when that user signs out.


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


async def pretend_to_work() -> None:
    """So that there is something to watch."""
    await asyncio.sleep(2)


@queue.task(as_user=True)
async def collect_pages() -> list[int]:
    await pretend_to_work()
    pages = await query("SELECT id FROM pages WHERE author = ? ORDER BY id", current_user.get())
    return [page["id"] for page in pages]


@queue.task(as_user=True)
async def render_page(page_id: int) -> str:
    await pretend_to_work()
    (page,) = await query("SELECT title, body FROM pages WHERE id = ?", page_id)
    return f"## {page['title']}\n\n{page['body']}\n"


@queue.task(as_user=True)
async def pack_export(sections: list[str]) -> str:
    await pretend_to_work()
    return "\n".join([f"# Pages by {current_user.get()}\n", *sections])


@queue.workflow(as_user=True, on_finished=mail_about_export)
async def export() -> str:
    job = current_job()
    job.progress(0.1, "Step 1 of 3: collecting pages")
    page_ids = await collect_pages()
    job.progress(0.4, "Step 2 of 3: rendering pages")
    sections = await asyncio.gather(*map(render_page, page_ids))
    job.progress(0.7, "Step 3 of 3: packing")
    return await pack_export(sections)
