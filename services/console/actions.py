"""Carrying the page's actions to the services."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from gaitloop.bus.client import ask
from gaitloop.errors import InputError
from gaitloop.messages.actions import Ack, AnyAction, Arm, Stop
from gaitloop.settings import Settings

STALEST_VIEW_S = 3.0
STOP_TIMEOUT_S = 1.5


class Courier:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stopped_s = float("-inf")

    async def stop(self) -> Ack:
        self._stopped_s = time.monotonic()
        return await self._ask(Stop(), STOP_TIMEOUT_S)

    async def send(self, action: AnyAction, seen_s: float) -> Ack:
        """`seen_s` is our own clock in the last update that the page had."""
        if isinstance(action, Stop):
            return await self.stop()
        if time.monotonic() - seen_s > STALEST_VIEW_S:
            raise InputError("the page was out of date, so nothing was done: try again")
        overtaken = InputError("a Stop came after this Arm, so the leg stays stopped")
        if isinstance(action, Arm) and seen_s < self._stopped_s:
            raise overtaken
        ack = await self._ask(action, 4.0)
        # The two travel on different sockets, so a Stop can reach the sensor first.
        if isinstance(action, Arm) and seen_s < self._stopped_s:
            await self.stop()
            raise overtaken
        return ack

    async def _ask(self, action: AnyAction, timeout_s: float) -> Ack:
        """On a thread of its own, so that no action waits for another."""
        thread = ThreadPoolExecutor(1)
        answer = thread.submit(ask, self._settings, action, timeout_s)
        thread.shutdown(wait=False)
        return await asyncio.wrap_future(answer)
