"""The site's pages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Form, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from asyncq import JobInfo, JobNotFound, UsageError
from asyncq.web import JobSessionMiddleware, events_endpoint
from examples.cms.accounts import User, render, router, session_of
from examples.cms.database import create_tables, query, transaction
from examples.cms.tasks import collect_pages, pack_export, queue, reindex, render_pages


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    await create_tables()
    async with queue, queue.worker():
        yield


app = FastAPI(lifespan=lifespan)
app.add_middleware(JobSessionMiddleware, queue=queue, session=session_of)
app.add_route("/events", events_endpoint(queue, session=session_of))
app.include_router(router)
app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))


@app.get("/")
async def home(request: Request, user: User, since: str = "", q: str = "") -> Response:
    since = since or await queue.cursor()  # before the reads, so that no change falls in between
    word = q.strip().lower()
    pages = await query(
        "SELECT id, title FROM pages WHERE author = ? AND "
        "(? = '' OR id IN (SELECT page FROM words WHERE word = ?)) ORDER BY title",
        user.name,
        word,
        word,
    )
    steps = await queue.jobs(session=user.session, as_user=True, limit=3)  # the latest export
    shown = {"user": user.name, "since": since, "q": q, "pages": pages, "steps": steps}
    return render(request, "home.html", shown)


@app.post("/pages")
async def save_page(
    user: User, title: Annotated[str, Form()], body: Annotated[str, Form()] = ""
) -> Response:
    since = await queue.cursor()  # the jobs may end before the next page has loaded
    async with transaction() as db:
        (page,) = await db.execute_fetchall(
            "INSERT INTO pages (author, title, body) VALUES (?, ?, ?) "
            "ON CONFLICT (author, title) DO UPDATE SET body = excluded.body RETURNING id",
            [user.name, title, body],
        )
        await queue.enqueue(reindex(page["id"]), connection=db)
    return RedirectResponse(f"/?since={since}", 303)


@app.post("/exports")
async def start_export(user: User) -> Response:
    async with transaction() as db:  # all three steps, or none
        collected = await queue.enqueue(collect_pages(), group=user.name, connection=db)
        rendered = await queue.enqueue(render_pages(collected), group=user.name, connection=db)
        await queue.enqueue(pack_export(rendered), group=user.name, connection=db)
    return RedirectResponse("/", 303)


async def own_job(job_id: int, user: User) -> JobInfo:
    try:
        return await queue.job(job_id, session=user.session).info()
    except JobNotFound, UsageError:  # the latter for an id beyond 64 bits
        raise HTTPException(404) from None


@app.get("/jobs/{job_id}")
async def job_task(job_id: int, user: User) -> dict[str, str]:
    return {"task": (await own_job(job_id, user)).task}


@app.get("/exports/{job_id}")
async def download_export(job_id: int, user: User) -> Response:
    info = await own_job(job_id, user)
    if (info.task, info.state) != (pack_export.name, "succeeded"):
        raise HTTPException(404)
    return PlainTextResponse(info.result)


@app.get("/pages/{page_id}")
async def show_page(request: Request, page_id: str) -> Response:
    for page in await query("SELECT * FROM pages WHERE id = ?", page_id):
        return render(request, "page.html", {"page": page})
    raise HTTPException(404)


@app.get("/sitemap.txt")
async def sitemap(request: Request) -> Response:
    rows = await query("SELECT content FROM files WHERE name = 'sitemap'")
    paths = rows[0]["content"].split() if rows else []
    return PlainTextResponse("".join(f"{request.base_url.replace(path=p)}\n" for p in paths))
