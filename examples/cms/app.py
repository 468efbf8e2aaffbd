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
from examples.cms.tasks import approval, export, publish, queue, reindex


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
        "SELECT id, title, id IN (SELECT page FROM reviews) AS in_review, "
        "id IN (SELECT page FROM published) AS is_online FROM pages WHERE author = ? AND "
        "(? = '' OR id IN (SELECT page FROM words WHERE word = ?)) ORDER BY title",
        user.name,
        word,
        word,
    )
    reviews = await query("SELECT * FROM reviews WHERE author <> ? ORDER BY workflow", user.name)
    exports = await queue.jobs(session=user.session, task=export, limit=1)
    shown = {"pages": pages, "reviews": reviews, "export": exports[0] if exports else None}
    return render(request, "home.html", {"user": user.name, "since": since, "q": q, **shown})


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


@app.post("/pages/{page_id}/publish")
async def ask_to_publish(page_id: str, user: User) -> Response:
    since = await queue.cursor()
    async with transaction() as db:  # the review and its workflow, or neither
        sql = (
            "INSERT OR IGNORE INTO reviews SELECT id, NULL, author, title, body FROM pages "
            "WHERE id = ? AND author = ? RETURNING page, title, body"
        )
        for review in await db.execute_fetchall(sql, [page_id, user.name]):
            job = await queue.enqueue(publish(*review), connection=db)
            await db.execute("UPDATE reviews SET workflow = ? WHERE page = ?", [job.id, page_id])
    return RedirectResponse(f"/?since={since}", 303)


@app.post("/reviews/{workflow}")
async def review_page(workflow: str, user: User, approved: Annotated[bool, Form()]) -> Response:
    async with transaction() as db:  # nobody approves their own page, or decides twice
        sql = "DELETE FROM reviews WHERE workflow = ? AND author <> ? RETURNING workflow"
        for review in await db.execute_fetchall(sql, [workflow, user.name]):
            await queue.job(review["workflow"]).send(approval, approved, connection=db)
    return RedirectResponse("/", 303)


@app.post("/exports")
async def start_export(user: User) -> Response:
    await queue.enqueue(export(), group=user.name)
    return RedirectResponse("/", 303)


async def own_job(job_id: int, user: User) -> JobInfo:
    try:
        return await queue.job(job_id, session=user.session).info()
    except JobNotFound, UsageError:  # the latter for an id beyond 64 bits
        raise HTTPException(404) from None


@app.get("/jobs/{job_id}")
async def describe_job(job_id: int, user: User) -> dict[str, str | None]:
    info = await own_job(job_id, user)
    return {"task": info.task, "verdict": info.result if info.task == publish.name else None}


@app.get("/exports/{job_id}")
async def download_export(job_id: int, user: User) -> Response:
    info = await own_job(job_id, user)
    if (info.task, info.state) != (export.name, "succeeded"):
        raise HTTPException(404)
    return PlainTextResponse(info.result)


@app.get("/pages/{page_id}")
async def show_page(request: Request, page_id: str) -> Response:
    sql = "SELECT author, p.title, p.body FROM published p JOIN pages ON id = page WHERE id = ?"
    for page in await query(sql, page_id):
        return render(request, "page.html", {"page": page})
    raise HTTPException(404)


@app.get("/sitemap.txt")
async def sitemap(request: Request) -> Response:
    rows = await query("SELECT content FROM files WHERE name = 'sitemap'")
    paths = rows[0]["content"].split() if rows else []
    return PlainTextResponse("".join(f"{request.base_url.replace(path=p)}\n" for p in paths))
