import pytest
from playwright.sync_api import expect

from tests.console.browser import chromium
from tests.system.rig import HANG_S

expect.set_options(timeout=HANG_S * 1000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started
