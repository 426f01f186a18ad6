"""Chromium on the console of the real services."""

import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from gaitloop.cli.main import build_app
from gaitloop.console_link import read_link
from gaitloop.messages.leg import Health
from tests.system.rig import HANG_S

LAPTOP = {"width": 1366, "height": 768}
TABLET = {"width": 820, "height": 1180}


@contextmanager
def chromium():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    assert found, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found)
        yield browser
        browser.close()


def link_of(rig):
    now_s = time.monotonic()
    rig.until(Health, lambda health: health.service == "console" and health.leg_time_s > now_s)
    return read_link(rig.settings)


@contextmanager
def opened(browser, link, viewport=LAPTOP, **options):
    """A page on which no script fails."""
    with browser.new_context(viewport=viewport, **options) as context:
        context.set_default_timeout(HANG_S * 1000)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.goto(link)
        yield page
        assert not errors


def show(page, view):
    page.locator("nav").get_by_text(view).click()


def press(page, name):
    """A button ignores presses until its last action has settled."""
    idle = page.locator(":not([aria-busy=true])")
    page.get_by_role("button", name=name, exact=True).and_(idle).click()


def confirmed(page, words):
    expect(page.locator("#answer.good")).to_contain_text(words)


def arm(page):
    expect(page.locator("#alerts")).to_contain_text("stopped")
    expect(page.locator("#alerts")).not_to_contain_text("Not ready")
    press(page, "Arm")
    expect(page.locator("#leg-state")).to_have_text("Armed")


def command(rig, *arguments):
    result = CliRunner().invoke(build_app(), arguments, env=rig.settings.variables())
    assert result.exit_code == 0, result.exception
    return result.output
