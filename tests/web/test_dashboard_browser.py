"""The dashboard in headless Chromium."""

import pytest
from playwright.async_api import expect

from asyncq import Rate
from asyncq.reports.meter import Meter
from tests.support.browser import page as page
from tests.support.browser import serving
from tests.support.operating import mounted, summary_of
from tests.support.stores import sqlite_only, store_of
from tests.support.waiting import DEADLINE, state

expect.set_options(timeout=DEADLINE * 1000)


@pytest.fixture
async def site(queue, box):
    async with serving(mounted(queue)) as address:
        yield f"{address}/ops"


async def press(page, label):
    """Reach a control with Tab, and use it."""
    control = page.get_by_role("button", name=label).or_(page.get_by_role("link", name=label))
    for _ in range(40):
        await page.keyboard.press("Tab")
        if await control.first.evaluate("element => element === document.activeElement"):
            async with page.expect_navigation():
                return await page.keyboard.press("Enter")
    raise AssertionError(f"Tab does not reach {label!r}.")


async def test_an_operator_mends_the_queue_by_keyboard(queue, runs, box, site, page):
    job = await queue.enqueue(runs.broken()())
    await box.run()
    await page.goto(site)
    await press(page, "Pause broken")
    await expect(page.get_by_role("status")).to_have_text("The task was paused.")
    await press(page, "Jobs")
    await press(page, f"{job.id} broken")
    await expect(page.locator("details pre")).to_contain_text("broken for now")
    await press(page, "Retry job")
    await expect(page.locator("[data-key=reason]")).to_contain_text("is paused")
    await press(page, "Cancel job")
    assert await state(job) == "cancelled"
    await press(page, "Overview")
    await press(page, "Resume broken")
    assert not (await summary_of(queue, "broken")).paused


@sqlite_only
async def test_the_overview_updates_in_place_and_admits_when_it_cannot(queue, runs, box, page):
    work = runs.task()
    await page.clock.install()
    async with serving(mounted(queue)) as address:
        await page.goto(f"{address}/ops/")
        button = page.get_by_role("button", name="Pause work")
        await queue.enqueue(work())
        await page.clock.run_for(2000)
        await button.focus()

        await queue.pause(work)
        await queue.enqueue_many(work() for _ in range(41))
        meter = Meter()
        meter.runs["work"] = [0.1] * 600
        await store_of(queue).write(meter.store)
        await box.advance(10)
        await page.clock.run_for(2000)
        await expect(page.locator("#backlog strong")).to_have_text("42")
        await expect(page.locator("#throughput svg")).to_contain_text("up to 120")
        await expect(page.get_by_role("button", name="Resume work")).to_be_focused()
    await page.clock.run_for(2000)
    await expect(page.get_by_role("alert")).to_contain_text("out of date")


@sqlite_only
async def test_pages_fit_a_phone_in_light_and_dark_and_load_nothing_else(
    queue, runs, box, site, page
):
    work = runs.task("long" * 60, rate=Rate.every(60, key="key"), failures=1)
    queue.schedule(work(), every=60)
    await queue.chain((work("text" * 200, "key" * 50) for _ in range(4)), group="group" * 50)
    await box.run()
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))  # such as a broken policy
    await page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/", "/jobs", "/jobs/1"):
        await page.goto(site + path)
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360, path
    await expect(page.locator(".graph a")).to_have_count(3)
    reds = []
    for scheme in ("light", "dark"):
        await page.emulate_media(color_scheme=scheme)
        colour = await page.evaluate("getComputedStyle(document.body).backgroundColor")
        reds.append(int(colour.removeprefix("rgb(").split(",")[0]))
    assert reds[0] > 200 and reds[1] < 50
    assert all(url.startswith(site) for url in requests) and not complaints
