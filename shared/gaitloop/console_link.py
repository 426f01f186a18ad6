"""The console's link. It holds the token, so it belongs in a terminal and never in a log."""

from pathlib import Path

from gaitloop.files import write_atomically
from gaitloop.settings import Settings


def link_file(settings: Settings) -> Path:
    return settings.run_dir / "console.link"


def read_token(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace").strip()


def write_link(settings: Settings, address: str, token_file: Path) -> None:
    """Every container shares the run folder, so it learns only where the token is."""
    write_atomically(link_file(settings), f"{address}\n{token_file.absolute()}".encode())


def read_link(settings: Settings) -> str | None:
    """None until the console listens, once it has ended, and where its token file is not."""
    try:
        address, token_file = link_file(settings).read_text().split("\n", 1)
        # A browser never sends the fragment, so no server or proxy can log it.
        return f"{address}#token={read_token(Path(token_file))}"
    except (FileNotFoundError, ValueError):
        return None
