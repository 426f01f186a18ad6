"""Writing files so that a crash leaves the old content or the new, never a mix."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

_DRAFT_PREFIX = ".writing-"
ABANDONED_AFTER_S = 3600
"""Several processes write to one folder, so a younger draft may be another's write under way."""


def draft_folder(parent: Path) -> tempfile.TemporaryDirectory[str]:
    """Beside its destination, since a rename is atomic only within one file system."""
    parent.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=parent, prefix=_DRAFT_PREFIX)


def write_atomically(path: Path, content: bytes) -> None:
    with draft_folder(path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def clear_abandoned_drafts(folder: Path) -> None:
    """Removes what killed writers left, at any depth."""
    with suppress(OSError):  # What stays is tried again next time.
        for draft in list(folder.rglob(f"{_DRAFT_PREFIX}*")):
            if time.time() - draft.stat().st_mtime > ABANDONED_AFTER_S:
                shutil.rmtree(draft, ignore_errors=True)
