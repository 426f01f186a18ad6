"""Who gets in. Every server here is our own, on loopback."""

import asyncio
import socket
import ssl
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import pytest
from playwright.sync_api import expect

from gaitloop.console_link import link_file, read_link, write_link
from gaitloop.errors import InputError
from gaitloop.lab.keys import write_keys
from gaitloop.settings import Settings
from gaitloop_services.console.access import Access, ConsoleSettings
from gaitloop_services.console.site import Site
from tests.console.browser import opened, press

TOKEN = "t" * 32


@pytest.fixture
def settings(tmp_path):
    with tempfile.TemporaryDirectory(prefix="gl-") as run_dir:
        yield Settings(run_dir=Path(run_dir), profiles_dir=tmp_path, out_dir=tmp_path)


@contextmanager
def serving(settings, **console):
    """Listens on loopback, whatever host the settings name. Gives the address and the token."""
    access = Access(ConsoleSettings(**console), settings)
    with socket.create_server(("127.0.0.1", 0)) as listener, Site(settings, access, listener):
        write_link(settings, access.address(listener.getsockname()[1]), access.token_file)
        yield read_link(settings).split("/#token=")


def request(talk):
    async def in_session():
        async with aiohttp.ClientSession() as session:
            return await talk(session)

    # Playwright keeps a loop of its own on this thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, in_session()).result()


def status(method, url, **headers):
    async def talk(session):
        return (await session.request(method, url, headers=headers)).status

    return request(talk)


def live(address, token, call=None, origin=None, tls=True):
    """The access that is granted, and the reply to the call."""

    async def talk(session):
        page = await session.ws_connect(f"{address}/live", origin=origin or address, ssl=tls)
        await page.send_str(token)
        access = (await page.receive_json())["hello"]["access"]
        if call is None:
            return access
        await page.send_json(call)
        return (await page.receive_json())["reply"]

    return request(talk)


def certificate(folder):
    write_keys("localhost", folder / "keys")
    names = {"cert_file": "certificate.pem", "key_file": "key.pem", "token_file": "token"}
    return {setting: folder / "keys/console" / name for setting, name in names.items()}


def test_a_change_needs_the_token_our_origin_and_our_name(settings):
    with serving(settings) as (address, token):
        stop, bearer = f"{address}/stop", f"Bearer {token}"
        assert status("POST", stop, Origin=address, Authorization=bearer) == 200
        assert status("POST", stop, Origin=address) == 403
        assert status("POST", stop, Origin=address, Authorization="Bearer é") == 403
        assert status("POST", stop, Authorization=bearer) == 403
        assert status("POST", stop, Origin="http://other.test", Authorization=bearer) == 403
        rebound = {"Host": "other.test", "Origin": "http://other.test", "Authorization": bearer}
        assert status("POST", stop, **rebound) == status("GET", address, **rebound) == 403
        with pytest.raises(aiohttp.WSServerHandshakeError):
            live(address, token, origin="http://other.test")
        browse = {"call": "browse", "wearer_id": "ada"}
        assert (live(address, token), live(address, TOKEN)) == ("control", "read")
        assert live(address, token, browse)["ok"] and not live(address, "", browse)["ok"]
    assert stat.S_IMODE((settings.run_dir / "console.token").stat().st_mode) == 0o600


def test_only_listed_recordings_are_served_and_a_late_action_is_dropped(settings, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    with serving(settings) as (address, token):
        reply = live(address, token, {"call": "make", "product": "mcap", "files": ["notes.txt"]})
        assert "holds no recording" in reply["detail"]
        assert status("GET", f"{address}/files/notes.txt") == 404
        late = {"call": "act", "action": {"kind": "arm"}, "seen_s": 0}
        assert "out of date" in live(address, token, late)["detail"]


def test_a_refusal_names_the_field(settings):
    action = {"kind": "learning", "frozen_speeds_mps": ["fast"]}
    with serving(settings) as (address, token):
        reply = live(address, token, {"call": "act", "action": action, "seen_s": 0})
    assert reply["detail"].startswith("learning.frozen_speeds_mps")


def test_beyond_loopback_it_needs_tls_and_a_token_even_to_read(settings, tmp_path):
    files, outside = certificate(tmp_path), {"host": "0.0.0.0", "name": "localhost"}
    for given in ((), ("token_file",), ("cert_file", "key_file")):
        with pytest.raises(InputError, match="reaches beyond this machine"):
            Access(ConsoleSettings(**outside, **{name: files[name] for name in given}), settings)
    tls = ssl.create_default_context(cafile=files["cert_file"])
    with serving(settings, **outside, **files) as (address, token):
        assert (address[:17], token) == ("https://localhost", files["token_file"].read_text())
        assert token not in link_file(settings).read_text()
        assert (live(address, token, tls=tls), live(address, "", tls=tls)) == ("control", "none")


def test_in_a_container_the_page_names_the_command_and_remembers_its_link(settings, browser):
    with (
        serving(settings, host="0.0.0.0", published_on_loopback=True) as (address, token),
        opened(browser, address) as page,
    ):
        expect(page.locator("#sign-in")).to_contain_text("docker compose exec console gaitloop")
        page.get_by_label("The link").fill(f" {address}/#token={token} ")
        press(page, "Open")
        expect(page.locator("nav")).to_be_visible()
        page.reload()
        expect(page.locator("#link-command")).to_be_hidden()
        page.keyboard.press("Escape")
        expect(page.locator("#alerts")).to_contain_text("the sensor did not answer")


def test_a_taken_port_or_a_weak_token_is_one_clear_line(settings, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        access = Access(ConsoleSettings(port=taken.getsockname()[1]), settings)
        with pytest.raises(InputError, match=r"address already in use\): choose another"):
            access.listen()
    (tmp_path / "token").write_text("1234")
    with pytest.raises(InputError, match="is no token"):
        Access(ConsoleSettings(token_file=tmp_path / "token"), settings)
