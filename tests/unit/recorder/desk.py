"""A recorder with a clock that only the test moves."""

from gaitloop.messages.actions import Request
from gaitloop.messages.leg import SensorFrame
from gaitloop.recordings.recorder import Recorder
from gaitloop.settings import Settings


class Desk:
    def __init__(self, folder, interrupted=None):
        self.folder, self.now_ns, self.tick = folder, 1_800_000_000 * 10**9, 0
        self.wearer_id, self.boot_id, self.requests = "ada", "boot", 0
        metadata = {"software_version": "1.2", "settings": Settings().model_dump_json()}
        self.recorder = Recorder(folder, metadata, lambda: self.now_ns, lambda _: interrupted)

    def hear(self, message, **header):
        usual = {"wearer_id": self.wearer_id, "boot_id": self.boot_id}
        message = message.model_copy(update=usual | {"leg_time_s": 50 + self.tick / 100} | header)
        self.recorder.record(message, message.model_dump_json().encode())

    def frame(self, sample, **fields):
        self.hear(SensorFrame(tick=self.tick, time_s=self.tick / 100, sample=sample, **fields))
        self.tick += 1
        self.now_ns += 10**7

    def frames(self, count):
        for _ in range(count):
            self.frame({"force_z_n": self.tick})

    def request(self, action):
        self.requests += 1
        request = Request(request_id=str(self.requests), action=action)
        if action.service == "recorder":
            self.recorder.carry_out(action)
        self.hear(request)
        return request

    def close(self):
        self.recorder.close()
        return self.files

    @property
    def files(self):
        return sorted(self.folder.glob("*.mcap"))
