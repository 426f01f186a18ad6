import json
import threading

import redis
import zmq

from gaitloop.bus import endpoints
from gaitloop.messages.actions import Stop
from gaitloop.messages.leg import Health, LegInfo, SensorFrame
from gaitloop.messages.topics import encode
from gaitloop.store.connection import connect
from gaitloop.store.state import StateStore
from tests.system.rig import assert_upright, running, walking

STEADY = {"GAITLOOP_SIM_PROFILE": "0.9:3600"}
BAD_BODIES = (
    b"\xff\x00 not json",
    json.dumps({"schema_version": 2, "tick": 1, "time_s": 0, "impedance": None}).encode(),
    b'{"tick": 1, "time_s": NaN, "impedance": null}',
    b" " * 100_000,
)


def sender(rig, name):
    """XPUB tells when the other side has subscribed, so that nothing sent is lost."""
    socket = rig.node.context.socket(zmq.XPUB)
    socket.linger, socket.rcvtimeo = 0, 60_000
    socket.connect(endpoints.address(rig.settings, name))
    socket.recv()
    return socket


def test_bad_messages_are_refused_and_counted_and_the_walk_goes_on(tmp_path):
    with running(tmp_path, environment=STEADY) as rig:
        rig.until(SensorFrame, walking)
        to_sensor = sender(rig, endpoints.COMMANDS)
        for service, send, topic in (
            ("sensor", to_sensor.send, b"command "),
            ("controller", rig.node.relay, b"parameters "),
            ("predictor", rig.node.relay, b"stride "),
        ):
            for body in BAD_BODIES:
                send(topic + body)
            rig.until(Health, lambda h, s=service: (h.service, h.refused) == (s, len(BAD_BODIES)))
        assert all(map(walking, rig.walk(100)))
        assert {child.starts for child in rig.stack.children.values()} == {1}


def test_stop_works_under_a_flood_with_broker_and_redis_down_and_stays_latched(tmp_path):
    with running(tmp_path, environment=STEADY) as rig:
        frame = rig.until(SensorFrame, walking)
        armed = rig.until(LegInfo)
        rig.restarting = False
        rig.process("broker").kill()
        rig.process("redis").kill()
        socket, done = sender(rig, endpoints.COMMANDS), threading.Event()

        def flood():
            for _ in range(2_000_000):
                socket.send(b"command " + encode(frame))
                if done.is_set():
                    break

        flooding = threading.Thread(target=flood)
        flooding.start()
        rig.walk(20)
        ack = rig.do(Stop())
        rig.walk(20)
        done.set()
        flooding.join()
        after = [each for each in rig.frames if each.leg_time_s > ack.leg_time_s]
        assert not after[0].armed
        assert all(each.fallback for each in after[1:])

        def redis_says_armed(_):
            try:
                StateStore(connect(rig.settings)).put(armed.wearer.id, armed)
            except redis.RedisError:
                return False
            return True

        rig.restarting = True
        rig.until(LegInfo, redis_says_armed)
        frames = rig.walk(500)
        assert not any(each.armed for each in frames)
        assert frames[-1].speed_ref_mps == 0
        assert_upright(rig)
