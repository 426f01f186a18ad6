"""The console's link. It holds the token, so it belongs in a terminal and never in a log."""

from pathlib import Path

from gaitloop.settings import Settings


def link_file(settings: Settings) -> Path:
    return settings.run_dir / "console.link"


def read_link(settings: Settings) -> str | None:
    """None until the console listens, and once it has ended."""
    try:
        return link_file(settings).read_text().strip()
    except FileNotFoundError:
        return None
