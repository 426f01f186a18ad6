"""What the page may ask over its live socket."""

import asyncio
from dataclasses import asdict
from typing import Any, Literal

from pydantic import Field, ValidationError

from gaitloop.control.offsets import MAX_OFFSET
from gaitloop.errors import InputError
from gaitloop.messages.actions import AnyAction
from gaitloop.messages.base import Strict
from gaitloop.profile import known_wearers
from gaitloop.protocols.protocol import known_protocols
from gaitloop.roster import SERVICES
from gaitloop.settings import Settings

from .actions import Courier
from .picture import KEPT
from .recordings import LISTED, Product, Shelf

CONSTANTS = {
    "kept": KEPT,
    "services": list(SERVICES),
    "max_offset": {joint: asdict(bound) for joint, bound in MAX_OFFSET.items()},
}


class Act(Strict):
    call: Literal["act"]
    action: AnyAction
    seen_s: float


class Browse(Strict):
    call: Literal["browse"]
    wearer_id: str


class Make(Strict):
    call: Literal["make"]
    product: Product
    files: list[str] = Field(min_length=1, max_length=LISTED)


_KINDS: dict[str, type[Act | Browse | Make]] = {"act": Act, "browse": Browse, "make": Make}


class Calls:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.courier, self.shelf = Courier(settings), Shelf(settings.out_dir)

    async def answer(self, call: dict[str, Any]) -> dict[str, Any]:
        """Always holds `ok`, and `detail` when that is false."""
        kind = _KINDS.get(str(call.get("call")), Act)
        try:
            return await self._carry_out(kind.model_validate(call))
        except ValidationError as error:
            refusal = InputError.from_validation(error, "")
            return {"ok": False, "detail": str(refusal).removeprefix("action.")}
        except (InputError, OSError) as error:
            return {"ok": False, "detail": str(error)}

    async def _carry_out(self, call: Act | Browse | Make) -> dict[str, Any]:
        match call:
            case Act():
                ack = await self.courier.send(call.action, call.seen_s)
                return ack.model_dump(include={"ok", "service", "detail"})
            case Browse():
                return await asyncio.to_thread(self._browse, call.wearer_id)
            case Make():
                ticket = await self.shelf.make(call.product, call.files)
                return {"ok": True, "url": f"/files/{ticket}"}

    def _browse(self, wearer_id: str) -> dict[str, Any]:
        found: dict[str, Any] = {
            "ok": True,
            "recordings": self.shelf.of_wearer(wearer_id),
            "protocols": list(known_protocols(self._settings)),
        }
        try:
            wearers = known_wearers(self._settings.profiles_dir)
        except InputError as error:
            return found | {"wearers": [], "wearers_problem": str(error)}
        return found | {"wearers": [wearer.model_dump() for wearer in wearers]}
