"""The web server: the page, its live socket, Stop, and files."""

import asyncio
import socket
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from aiohttp import WSMsgType, web

from gaitloop.messages.topics import MAX_MESSAGE_BYTES
from gaitloop.settings import Settings

from .access import Access
from .calls import CONSTANTS, Calls
from .feed import Feed
from .picture import Snapshot

STATIC = Path(__file__).with_name("static")
MOST_ONLOOKERS = 16
MOST_CALLS = 16
"""Unanswered, from one page."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# A report runs its own scripts, so it gets an origin of its own, away from the token.
_FILE_POLICY = (
    "sandbox allow-scripts allow-downloads; "
    "default-src 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
)

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Site:
    def __init__(self, settings: Settings, access: Access, listener: socket.socket) -> None:
        self._access, self._listener = access, listener
        self._calls = Calls(settings)
        self._snapshot = Snapshot(0, {}, {})
        self._pages: dict[asyncio.Event, bool] = {}
        """Each page's signal that there is news, and whether it holds the token."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop, self._ending = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._ending.set)
        self._thread.join()
        self._calls.shelf.clear()

    def show(self, snapshot: Snapshot) -> None:
        """From any thread; never waits."""
        self._snapshot = snapshot
        for news in list(self._pages):
            self._loop.call_soon_threadsafe(news.set)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        app = web.Application(middlewares=[self._check_host])
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/", _page)
        app.router.add_static("/static", STATIC)
        app.router.add_get("/live", self._live)
        app.router.add_post("/stop", self._stop)
        app.router.add_get("/files/{ticket}", self._file)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        await web.SockSite(runner, self._listener, ssl_context=self._access.tls).start()
        await self._ending.wait()
        await runner.cleanup()

    @web.middleware
    async def _check_host(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._access.knows_host(request):
            raise web.HTTPForbidden(text="Open the link that `gaitloop console` prints.")
        return await handler(request)

    async def _stop(self, request: web.Request) -> web.Response:
        """Has a connection of its own, which nothing on the live socket can hold up."""
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not (self._access.is_own_page(request) and self._access.is_token(token)):
            return web.json_response(self._refusal(), status=403)
        ack = await self._calls.courier.stop()
        return web.json_response(ack.model_dump(include={"ok", "service", "detail"}))

    async def _file(self, request: web.Request) -> web.FileResponse:
        path = self._calls.shelf.file(request.match_info["ticket"])
        if path is None:
            raise web.HTTPNotFound(text="This link has lapsed: ask for the file again.")
        how = "inline" if path.suffix == ".html" else "attachment"
        disposition = f"{how}; filename*=UTF-8''{quote(path.name, safe='')}"
        headers = {"Content-Disposition": disposition, "Content-Security-Policy": _FILE_POLICY}
        return web.FileResponse(path, headers=headers)

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        """The page's first message is its token, since a browser's socket takes no headers."""
        if not self._access.is_own_page(request):
            raise web.HTTPForbidden(text="Only the console's own page may connect.")
        page = web.WebSocketResponse(heartbeat=20, max_msg_size=MAX_MESSAGE_BYTES, compress=False)
        await page.prepare(request)
        with suppress(TimeoutError, TypeError, ValueError, ConnectionError):
            trusted = self._access.is_token(await page.receive_str(timeout=10))
            onlookers = sum(not each for each in self._pages.values())
            reads = trusted or (self._access.open_to_read and onlookers < MOST_ONLOOKERS)
            access = "control" if trusted else "read" if reads else "none"
            hello = {"access": access, "link_command": self._access.link_command, **CONSTANTS}
            await page.send_json({"hello": hello})
            if reads:
                await self._converse(page, trusted)
        await page.close()
        return page

    async def _converse(self, page: web.WebSocketResponse, trusted: bool) -> None:
        feed, news, calls = Feed(), asyncio.Event(), asyncio.Semaphore(MOST_CALLS)
        self._pages[news] = trusted
        sending = asyncio.create_task(self._send_updates(page, feed, news))
        try:
            async for message in page:
                if message.type == WSMsgType.TEXT and message.data == "read":
                    feed.read()
                    continue
                call = dict(message.json())
                await calls.acquire()
                # Outlives the page: an action that has set out is seen through.
                task = asyncio.create_task(self._reply(page, call, trusted))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
                task.add_done_callback(lambda _: calls.release())
        finally:
            sending.cancel()
            del self._pages[news]

    async def _send_updates(
        self, page: web.WebSocketResponse, feed: Feed, news: asyncio.Event
    ) -> None:
        with suppress(ConnectionError):
            while await news.wait():
                news.clear()
                if update := feed.update(self._snapshot):
                    await page.send_json({"update": update})

    async def _reply(
        self, page: web.WebSocketResponse, call: dict[str, Any], trusted: bool
    ) -> None:
        number = call.pop("number", None)
        reply = await self._calls.answer(call) if trusted else self._refusal()
        with suppress(ConnectionError):
            await page.send_json({"number": number, "reply": reply})

    def _refusal(self) -> dict[str, Any]:
        advice = f"open the link that `{self._access.link_command}` prints"
        return {"ok": False, "detail": f"this page may not change anything: {advice}"}


async def _page(_: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
