"""The console's link. It holds the token, so it belongs in a terminal and never in a log."""

from pathlib import Path

from gaitloop.files import write_atomically
from gaitloop.settings import Settings


def link_file(settings: Settings) -> Path:
    return settings.run_dir / "console.link"


def write_link(settings: Settings, link: str) -> None:
    # Until the chmod, the run folder's own mode keeps others out.
    write_atomically(link_file(settings), link.encode())
    link_file(settings).chmod(0o600)


def read_link(settings: Settings) -> str | None:
    """None until the console listens, and once it has ended."""
    try:
        return link_file(settings).read_text()
    except FileNotFoundError:
        return None
