"""What the lab's tests share, with containers and without."""

import re
from itertools import pairwise
from pathlib import Path

from mcap.reader import make_reader

from gaitloop.messages.leg import SensorFrame

ROOT = Path(__file__).parents[1]


def shown_in_docs(language):
    """The first block of this language in docs/lab.md."""
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/lab.md").read_text(), re.S)[1]


def read_keys(file):
    return dict(line.split("=", 1) for line in file.read_text().splitlines())


def recorded_frames(folder):
    """Of every recording in the folder, repeats included, in the order of their ticks."""
    frames = []
    for path in folder.glob("*.mcap"):
        with path.open("rb") as file:
            messages = make_reader(file).iter_messages(log_time_order=False)
            frames += [
                SensorFrame.model_validate_json(message.data)
                for _, channel, message in messages
                if channel.topic.strip("/") == "frame"
            ]
    return sorted(frames, key=lambda frame: (frame.boot_id, frame.tick))


def handovers(frames, holder):
    """The first frame under each later holder of a lease."""
    return [
        frame
        for before, frame in pairwise(frames)
        if getattr(before, holder) not in (None, getattr(frame, holder))
    ]
