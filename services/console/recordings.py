"""The recordings, and the reports and exports that are made of them."""

import asyncio
import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from gaitloop.errors import InputError
from gaitloop.recordings.mcap_header import read_metadata

Product = Literal["report", "mcap", "parquet", "csv", "mat"]

LISTED = 300
TICKETS_KEPT = 8


class Shelf:
    def __init__(self, out_dir: Path) -> None:
        self._out_dir = out_dir.absolute()
        self._made = self._out_dir / ".console"
        self._tickets: dict[str, Path] = {}
        self._one_at_a_time = asyncio.Lock()
        self.clear()

    def clear(self) -> None:
        shutil.rmtree(self._made, ignore_errors=True)

    def of_wearer(self, wearer_id: str) -> list[dict[str, Any]]:
        """The newest first."""
        found: list[dict[str, Any]] = []
        for path in sorted(self._out_dir.glob("*.mcap"), reverse=True):
            with suppress(OSError):
                header = read_metadata(path)
                if header.get("wearer") == wearer_id:
                    facts = {name: header[name] for name in ("trial", "started")}
                    found.append({"file": path.name, "bytes": path.stat().st_size, **facts})
        return sorted(found, key=lambda each: each["started"], reverse=True)[:LISTED]

    async def make(self, product: Product, names: Sequence[str]) -> str:
        """A ticket for the file: a browser cannot send the token when it follows a link."""
        known = {path.name: path for path in self._out_dir.glob("*.mcap")}
        if gone := [name for name in names if name not in known]:
            raise InputError(f"{self._out_dir} holds no recording {gone[0]}")
        if product != "report" and len(names) > 1:
            raise InputError("export one recording at a time")
        files, ticket = [known[name] for name in names], secrets.token_urlsafe(24)
        if product == "mcap":
            self._tickets[ticket] = files[0]
        else:
            async with self._one_at_a_time:
                self._tickets[ticket] = await self._produce(product, files)
        if len(self._tickets) > TICKETS_KEPT:
            oldest = self._tickets.pop(next(iter(self._tickets)))
            if oldest.parent.parent == self._made:
                await asyncio.to_thread(shutil.rmtree, oldest.parent, ignore_errors=True)
        return ticket

    def file(self, ticket: str) -> Path | None:
        return self._tickets.get(ticket)

    async def _produce(self, product: Product, files: list[Path]) -> Path:
        folder = self._made / secrets.token_hex(8)
        folder.mkdir(parents=True)
        stem, sources = files[0].stem, map(str, files)
        try:
            if product == "report":
                report = folder / f"{stem}{'_visit' if files[1:] else ''}.html"
                await _gaitloop("report", *sources, "--out", str(report))
                return report
            await _gaitloop("export", *sources, "--format", product, "--out", str(folder / stem))
            archive = str(folder / f"{stem}_{product}")
            return Path(await asyncio.to_thread(shutil.make_archive, archive, "zip", folder, stem))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise


async def _gaitloop(*arguments: str) -> None:
    """In another process that gives way to everything, so that the console stays light."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "gaitloop", *arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    try:
        os.setpriority(os.PRIO_PROCESS, process.pid, 19)
        _, errors = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        last_words = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(last_words.removeprefix("gaitloop: ") or f"the {arguments[0]} failed")
