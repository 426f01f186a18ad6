"""A broker and Redis as deploy/link.yaml starts them, and other hosts' clients, all on loopback."""

import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import redis
import zmq

from gaitloop.bus.node import Node
from gaitloop.lab.keys import write_keys
from gaitloop.messages.actions import EditImpedance, Request, Stop
from gaitloop.messages.leg import BeltSpeed, Health, LegInfo, SensorFrame, SpeedEstimate
from gaitloop.messages.topics import TOPICS, encode
from gaitloop.messages.tuning import Parameters
from gaitloop.profile import Wearer
from gaitloop.settings import Settings
from gaitloop.store.connection import connect
from gaitloop.store.learning_jobs import JobQueue
from tests.lab_kit import ROOT, read_keys
from tests.system.rig import HANG_S

HOST = "127.0.0.1"
LEG = LegInfo(
    source="sim", hardware="sim", bears_a_person=False, channels=(), wearer=Wearer(id="a")
)


def three_listeners():
    """On ports in a row."""
    while True:
        with suppress(OSError, OverflowError), ExitStack() as opened:
            first = opened.enter_context(socket.create_server((HOST, 0)))
            port = first.getsockname()[1]
            rest = [opened.enter_context(socket.create_server((HOST, port + n))) for n in (1, 2)]
            opened.pop_all()
            return port, [first, *rest]


class Cable(threading.Thread):
    """Carries the three ports. Once cut, connections stay open but silent, as on a real one."""

    def __init__(self, to_port):
        super().__init__(daemon=True)
        self.port, listeners = three_listeners()
        self._targets = {listener: to_port + n for n, listener in enumerate(listeners)}
        self._peers, self._dead = {}, []
        self.cut = False
        self.carried = bytearray()
        self.start()

    def run(self):
        while True:
            ready = select.select([*self._targets, *self._peers], [], [], 0.02)[0]
            if self.cut:
                self._dead += self._peers
                self._peers.clear()
                time.sleep(0.02)
            elif ready:
                self._carry(ready[0])

    def _carry(self, near):
        with suppress(OSError):
            if near in self._targets:
                client, server = near.accept()[0], socket.socket()
                server.connect((HOST, self._targets[near]))
                self._peers |= {client: server, server: client}
            elif data := near.recv(65536):
                self.carried += data
                return self._peers[near].sendall(data)
        if far := self._peers.pop(near, None):
            self._peers.pop(far).close()
            far.close()
        return None


class Lab:
    def __init__(self, folder, settings, cable, node):
        self.folder, self.settings, self.cable, self.node = folder, settings, cable, node
        self.heard = []
        node.subscribe(*TOPICS.keys() - {LegInfo})

    def on(self, host, make, keys="keys", **variables):
        """What `make(settings)` gives with that host's key file loaded."""
        variables = read_keys(self.folder / keys / f"{host}.env") | variables
        with pytest.MonkeyPatch.context() as patch:
            for name, value in {"GAITLOOP_LINK_PORT": str(self.cable.port), **variables}.items():
                patch.setenv(name, value)
            return make(Settings(run_dir=self.settings.run_dir))

    def until(self, condition, each_turn=lambda: None):
        give_up_s = time.monotonic() + HANG_S
        while time.monotonic() < give_up_s:
            self.node.publish(LEG)
            each_turn()
            time.sleep(0.05)
            while message := self.node.receive(0):
                self.heard.append(message)
                if condition(message):
                    return message
        raise AssertionError(self.heard[-5:])

    def refusals(self):
        self.until(lambda _: not self.node.receive(0))
        return self.until(is_broker).refused

    def said_by(self, node):
        return {type(message) for message in self.heard if message.boot_id == node.boot_id}


def is_broker(message):
    return isinstance(message, Health) and message.service == "broker"


def patiently(call):
    give_up_s = time.monotonic() + HANG_S
    while time.monotonic() < give_up_s:
        with suppress(redis.ConnectionError, redis.TimeoutError):
            return call()
        time.sleep(0.05)
    return call()


def store(settings):
    return connect(settings, HANG_S)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("link")
    write_keys(HOST, folder / "keys")
    write_keys(HOST, folder / "other-keys")
    port, listeners = three_listeners()
    with ExitStack() as cleanup:
        settings = Settings(run_dir=Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
        variables = os.environ | settings.variables() | read_keys(folder / "keys/leg.env")
        variables |= {"GAITLOOP_LINK_LISTEN": HOST, "GAITLOOP_LINK_PORT": str(port)}
        cable = Cable(port)
        for listener in listeners:
            listener.close()
        for command in (
            [sys.executable, "-m", "gaitloop.serve", "broker"],
            ["sh", ROOT / "deploy/redis.sh", folder / "redis"],
        ):
            cleanup.callback(
                cleanup.enter_context(subprocess.Popen(command, env=variables)).terminate
            )
        lab = Lab(folder, settings, cable, cleanup.enter_context(Node(None, settings)))
        lab.until(is_broker)
        patiently(lab.on("leg", store).ping)
        yield lab


def trainer(settings):
    return Node("cl-trainer", settings)


def test_a_trainer_works_over_the_link_in_cipher_and_again_after_a_cut(lab):
    leg = JobQueue(lab.on("leg", store))
    box = JobQueue(lab.on("gpu-box", lambda settings: connect(settings, 2)))

    def train_a_job(node):
        heard = []
        while node.receive(0):
            pass
        lab.until(
            lambda message: heard and message.boot_id == node.boot_id,
            lambda: heard.extend(filter(None, [node.receive(0)])),
        )
        assert heard[0].wearer.id == "a"
        leg.replace({"ticket": b"the strides"})
        while not (claim := patiently(lambda: box.claim(10))):
            pass
        patiently(lambda: box.finish(claim, claim.job.upper()))
        assert ("ticket", b"THE STRIDES") in leg.collect()[0]

    with lab.on("gpu-box", trainer) as node:
        node.subscribe(LegInfo)
        train_a_job(node)
        lab.cable.cut = True
        time.sleep(0.1)
        with pytest.raises(redis.TimeoutError):
            box.claim(10)
        lab.cable.cut = False
        train_a_job(node)
    password = read_keys(lab.folder / "keys/gpu-box.env")["GAITLOOP_LINK_REDIS_PASSWORD"]
    for plain in ("cl-trainer", "bears_a_person", "the strides", password):
        assert plain.encode() not in lab.cable.carried


@pytest.mark.parametrize(("host", "allowed"), [("gpu-box", Health), ("treadmill", BeltSpeed)])
def test_a_key_lets_through_only_what_its_host_has_to_say(lab, host, allowed):
    edit = EditImpedance(joint="knee", phase=0, offset={})
    messages = [
        Request(request_id="1", action=Stop()),
        Request(request_id="2", action=edit),
        Parameters(version=99),
        SpeedEstimate(tick=0, time_s=0, speed_mps=1.4),
        SensorFrame(tick=0, time_s=0, sample={}),
        Health(service="controller", pid=1),
        BeltSpeed(speed_mps=1.0),
        Health(service="cl-trainer", pid=1),
    ]
    before = lab.refusals()
    with lab.on(host, lambda settings: Node(None, settings)) as node:
        lab.until(
            lambda message: message.boot_id == node.boot_id and message.seq > 6,
            lambda: [node.publish(message) for message in messages],
        )
    assert lab.said_by(node) == {allowed}
    assert not any(getattr(message, "service", "") == "controller" for message in lab.heard)
    assert lab.refusals() > before


def test_the_gpu_box_reaches_nothing_in_redis_but_jobs_and_results(lab):
    box = lab.on("gpu-box", store)
    for command in (
        ("SET", "gaitloop:a:state:parameters", "{}"),
        ("HGETALL", "gaitloop:a:learning"),
        ("XADD", "gaitloop:a:learning", "*", "a", "b"),
        ("FLUSHALL",),
    ):
        with pytest.raises(redis.exceptions.NoPermissionError):
            box.execute_command(*command)


def test_a_client_without_the_keys_is_turned_away(lab):
    ours = read_keys(lab.folder / "keys/gpu-box.env")
    public = {
        name: ours[name] for name in ("GAITLOOP_LINK_LEG_KEY", "GAITLOOP_LINK_REDIS_CERTIFICATE")
    }
    before = lab.refusals()
    with lab.on("gpu-box", trainer, "other-keys", **public) as stranger:
        stranger.subscribe(LegInfo)
        plain_out, plain_in = stranger.context.socket(zmq.PUB), stranger.context.socket(zmq.SUB)
        plain_out.linger = plain_in.linger = 0
        plain_out.connect(f"tcp://{HOST}:{lab.cable.port}")
        plain_in.connect(f"tcp://{HOST}:{lab.cable.port + 1}")
        plain_in.subscribe(b"")

        def knock():
            plain_out.send(encode(Health(service="cl-trainer", pid=1, boot_id=stranger.boot_id)))
            assert not stranger.receive(0)
            assert not plain_in.poll(0)

        lab.until(lambda message: is_broker(message) and message.refused >= before + 2, knock)
        lab.until(is_broker, knock)
    assert not lab.said_by(stranger)

    with pytest.raises(redis.AuthenticationError):
        lab.on("gpu-box", store, "other-keys", **public).ping()
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(HOST, lab.cable.port + 2, ssl=True, ssl_cert_reqs="none", retry=None).ping()
    with pytest.raises(redis.ConnectionError):
        redis.Redis(HOST, lab.cable.port + 2, retry=None).ping()


def test_a_trainer_trusts_no_other_redis_than_its_own_legs(lab):
    with pytest.raises(redis.ConnectionError, match="CERTIFICATE_VERIFY_FAILED"):
        lab.on("gpu-box", store, "other-keys").ping()


@pytest.mark.parametrize(
    ("command", "variable"),
    [
        ([sys.executable, "-m", "gaitloop.serve", "broker"], "GAITLOOP_LINK_LISTEN"),
        ([sys.executable, "-m", "gaitloop.serve", "cl-trainer"], "GAITLOOP_LEG_ADDRESS"),
        (["sh", ROOT / "deploy/redis.sh", "data"], "GAITLOOP_LINK_LISTEN"),
    ],
    ids=["broker", "cl-trainer", "redis"],
)
def test_without_keys_a_service_refuses_an_address(command, variable):
    with tempfile.TemporaryDirectory() as run_dir:
        variables = os.environ | {variable: HOST, "GAITLOOP_RUN_DIR": run_dir}
        ended = subprocess.run(
            command, env=variables, cwd=run_dir, capture_output=True, text=True, timeout=HANG_S
        )
    assert ended.returncode != 0
    (line,) = ended.stderr.splitlines()
    assert "gaitloop keys" in line
