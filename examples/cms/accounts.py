"""Signing in and out. There are no passwords, as this is an example."""

import secrets
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.requests import HTTPConnection
from fastapi.responses import RedirectResponse
from fastapi.templating import Jinja2Templates

from examples.cms.database import query, signed_in_user
from examples.cms.tasks import queue

router = APIRouter()
render = Jinja2Templates(Path(__file__).with_name("templates")).TemplateResponse


async def session_of(request: HTTPConnection) -> str | None:
    session = request.cookies.get("session")
    return session if await signed_in_user(session) else None


class Visitor(NamedTuple):
    name: str
    session: str


async def _visitor(request: Request) -> Visitor:
    session = request.cookies.get("session", "")
    if name := await signed_in_user(session):
        return Visitor(name, session)
    raise HTTPException(303, headers={"Location": "/login"})


User = Annotated[Visitor, Depends(_visitor)]


@router.get("/login")
async def login_form(request: Request) -> Response:
    return render(request, "login.html")


@router.post("/login")
async def login(name: Annotated[Literal["ann", "bob"], Form()]) -> Response:
    session = secrets.token_urlsafe()
    await query("INSERT INTO sessions VALUES (?, ?, TRUE)", session, name)
    response = RedirectResponse("/", 303)
    response.set_cookie("session", session, httponly=True, samesite="strict")
    return response


@router.post("/logout")
async def logout(request: Request, user: User, anyway: Annotated[bool, Form()] = False) -> Response:
    unfinished = await queue.jobs(session=user.session, as_user=True, unfinished=True)
    unfinished = [job for job in unfinished if not job.workflow]  # not each of the steps
    if unfinished and not anyway:
        return render(request, "logout.html", {"user": user.name, "jobs": unfinished[::-1]})
    # The row stays, so that the mail about an expired export still finds its recipient.
    await query("UPDATE sessions SET signed_in = FALSE WHERE id = ?", user.session)
    await queue.end_session(user.session)
    response = RedirectResponse("/login", 303)
    response.delete_cookie("session")
    return response
