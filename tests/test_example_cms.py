"""The example site as its one command starts it: two uvicorn processes, and two users at once."""

import signal

import pytest
from playwright.async_api import expect

from asyncq import Queue
from tests.support.browser import page  # noqa: F401
from tests.support.postgres import free_port
from tests.support.processes import Processes
from tests.support.waiting import DEADLINE, until

expect.set_options(timeout=DEADLINE * 1000)


@pytest.fixture
async def site(tmp_path, journal):
    port = free_port()
    with Processes("", journal) as processes:
        site = processes.python("-m", "examples.cms", "--port", str(port), cwd=tmp_path)
        await until(lambda: site.output.count("startup complete") == 2 or site.poll() is not None)
        site.url = f"http://127.0.0.1:{port}"
        yield site


@pytest.fixture
async def site_queue(site, tmp_path):
    async with Queue(tmp_path / "cms.db") as queue:
        yield queue


async def press(tab, name):
    async with tab.expect_navigation():
        await tab.get_by_role("button", name=name, exact=True).click()


async def save(tab, title, text):
    await tab.get_by_label("Title").fill(title)
    await tab.get_by_label("Text").fill(text)
    await press(tab, "Save")


def notices(tab):
    return expect(tab.locator("#notices li:visible"))


async def test_two_users_at_once(page, site, site_queue, tmp_path):  # noqa: F811
    ann, bob = page, await page.context.browser.new_page()
    for name, tab in (("ann", ann), ("bob", bob)):
        await tab.goto(site.url)
        await press(tab, f"Sign in as {name}")

    saved = ["Your page is in the search index."]
    await save(ann, "Roses <b>& thorns</b>", "Prune them in March.")
    await notices(ann).to_have_text(saved)
    await save(bob, "Bread", "Flour, water and salt.")
    await notices(bob).to_have_text(saved)
    for tab in (ann, bob):
        await press(tab, "Publish")
    assert (await ann.request.get(f"{site.url}/pages/1")).status == 404
    await ann.reload()
    await ann.screenshot(path=tmp_path / "review.png", full_page=True)
    await press(ann, "Turn down")
    await notices(bob).to_have_text(["Your page was turned down."])
    await press(bob, "Approve")
    await notices(ann).to_have_text(["Your page is published."])
    assert "Prune them" in await (await bob.request.get(f"{site.url}/pages/1")).text()
    sitemap = await (await ann.request.get(f"{site.url}/sitemap.txt")).text()
    assert sitemap.split() == [f"{site.url}/pages/1"]
    for word, titles in (("flour", []), ("march", ["Roses <b>& thorns</b>"])):
        await ann.goto(f"{site.url}/?q={word}")
        await expect(ann.locator("#pages .title")).to_have_text(titles)

    await site_queue.pause("render_page")  # holds both exports after their first step
    await site_queue.pause("collect_pages")
    for tab in (ann, bob):
        await press(tab, "Export my pages")
    for tab in (ann, bob):
        await expect(tab.locator("#step")).to_have_text("Step 1 of 3: collecting pages")
        await tab.wait_for_function("document.querySelector('progress').value > 0")
    await site_queue.resume("collect_pages")
    await until(lambda: both_collected(site_queue))
    await ann.screenshot(path=tmp_path / "exporting.png")

    await press(bob, "Sign out")
    await expect(bob.locator(".warning li b")).to_have_text(["export"])
    await bob.screenshot(path=tmp_path / "warning.png")
    await press(bob, "Sign out anyway")
    await until(lambda: "Mail to bob@example.org: Your export ended: expired" in site.output)
    assert await site_queue.count(group="bob", state="expired") == 2
    assert (await bob.request.get(f"{site.url}/events")).status == 401

    await expect(ann.locator("#step")).to_have_text("Step 2 of 3: rendering pages")
    await ann.wait_for_function("document.querySelector('progress').value > 0.33")
    await site_queue.resume("render_page")
    await notices(ann).to_have_text(["Your export is ready."])  # and nothing of bob's
    await expect(ann.locator("progress")).to_have_js_property("value", 1)
    await until(lambda: "Mail to ann@example.org: Your export ended: succeeded" in site.output)
    await ann.screenshot(path=tmp_path / "ready.png")
    link = site.url + await ann.get_by_role("link", name="Download").get_attribute("href")
    export = await (await ann.request.get(link)).text()
    assert export == "# Pages by ann\n\n## Roses <b>& thorns</b>\n\nPrune them in March.\n"
    await press(bob, "Sign in as bob")
    assert (await bob.request.get(link)).status == 404

    site.send_signal(signal.SIGTERM)  # with both pages still open
    output = await site.succeeds()
    assert output.count("Application shutdown complete") == 2
    assert output.count("Mail to") == 2 and "ERROR" not in output


async def both_collected(queue):
    return await queue.count(task="render_page") == 2
