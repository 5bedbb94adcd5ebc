"""A real browser. A module that uses it sets `pytestmark = pytest.mark.asyncio(loop_scope="module")`."""

import os
import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

PATIENCE = 60_000


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("Chromium is not on PATH; on Debian, install the package chromium")
    expect.set_options(timeout=PATIENCE)
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        yield launched
        await launched.close()


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    """A fresh tab. An uncaught error, an alert or a breach of the content policy fails the test."""
    context = await browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE)
    tab = await context.new_page()
    faults = []
    tab.on("pageerror", lambda error: faults.append(error.stack or error.message))
    tab.on("dialog", lambda dialog: faults.append(f"a dialog opened: {dialog.message}") or dialog.dismiss())
    tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield tab
    await context.close()
    assert not faults
