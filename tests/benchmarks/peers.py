"""What the live loop is measured against: a bare ZeroMQ round trip, and rospy with torch."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import zmq

DEBIAN_PACKAGES = "/usr/lib/python3/dist-packages"
FRAME_BYTES, COMMAND_BYTES = 1900, 520


def ticks(count):
    start_s = time.monotonic()
    for tick in range(count):
        time.sleep(max(0, start_s + tick / 100 - time.monotonic()))
        yield tick


def bare_pair(folder, ours, theirs):
    context = zmq.Context()
    out, back = context.socket(zmq.PUB), context.socket(zmq.SUB)
    out.bind(f"ipc://{folder}/{ours}")
    back.connect(f"ipc://{folder}/{theirs}")
    back.subscribe(b"")
    return out, back


def bare_echo(folder):
    out, back = bare_pair(folder, "pong", "ping")
    while True:
        out.send(back.recv()[:COMMAND_BYTES])


def bare_ping(folder, count):
    """As in the sensor, a reply that takes longer than a tick is a miss and is not timed."""
    out, back = bare_pair(folder, "ping", "pong")
    while not back.poll(100):
        out.send(b"")
    times = []
    for tick in ticks(int(count)):
        frame = tick.to_bytes(8) * (FRAME_BYTES // 8)
        sent_s = time.monotonic()
        out.send(frame)
        while back.poll(max(0, int(10 - 1000 * (time.monotonic() - sent_s)))):
            if back.recv()[:8] == frame[:8]:
                times.append(time.monotonic() - sent_s)
                break
    print(json.dumps(times))


def ros_node(name):
    sys.path.append(DEBIAN_PACKAGES)
    import rospy
    from std_msgs.msg import Float64MultiArray

    rospy.init_node(name, disable_rosout=True)
    return (
        lambda topic: rospy.Publisher(topic, Float64MultiArray, queue_size=10, tcp_nodelay=True),
        lambda topic, hear: rospy.Subscriber(topic, Float64MultiArray, hear, tcp_nodelay=True),
    )


def ros_sensor():
    frames, noise = ros_node("sensor")[0]("frames"), np.random.default_rng(0)
    for _ in ticks(60_000):
        values = noise.normal(size=28).tolist()
        frames.publish(data=[time.monotonic(), *values])


def ros_predictor():
    import torch

    from gaitloop.speed.network import SpeedNetwork

    torch.set_num_threads(1)
    network, window, heard = SpeedNetwork(28).eval(), torch.zeros(1, 121, 28), [0]
    publisher, subscribe = ros_node("predictor")
    estimates = publisher("estimates")

    @torch.inference_mode()
    def hear(frame):
        window[0] = torch.cat((window[0, 1:], torch.tensor([frame.data[1:]])))
        heard[0] += 1
        if heard[0] % 2 == 0:
            estimates.publish(data=[frame.data[0], network(window).item()])

    subscribe("frames", hear)
    time.sleep(600)


def ros_controller(count):
    subscribe, times = ros_node("controller")[1], []
    subscribe("frames", lambda _: None)
    subscribe("estimates", lambda estimate: times.append(time.monotonic() - estimate.data[0]))
    while len(times) < int(count) + 100:
        time.sleep(0.5)
    print(json.dumps(times[100:]))


def start(role, *arguments, **variables):
    command = [sys.executable, "-m", __spec__.name, role, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | variables)


@contextmanager
def ended(*processes):
    with ExitStack() as stack:
        for process in processes:
            stack.callback(process.wait)
            stack.callback(process.kill)
        yield


@contextmanager
def bare_round_trips(folder, count):
    """Gives a function that waits for the times."""
    echo, ping = start("bare_echo", folder), start("bare_ping", folder, count)
    with ended(echo, ping):
        yield lambda: json.loads(ping.communicate(timeout=count / 100 + 60)[0])


def ros_latencies_s(folder, count):
    """None without Debian's python3-rospy, python3-rosmaster and python3-std-msgs."""
    if not os.path.exists("/usr/bin/rosmaster"):  # noqa: PTH110
        return None
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    ros = {"ROS_MASTER_URI": f"http://127.0.0.1:{port}", "ROS_IP": "127.0.0.1", "ROS_HOME": folder}
    master = subprocess.Popen(
        ["/usr/bin/rosmaster", "--core", "-p", str(port)], env=os.environ | ros
    )
    with ended(master):
        time.sleep(2)
        controller = start("ros_controller", count, **ros)
        with ended(controller, start("ros_sensor", **ros), start("ros_predictor", **ros)):
            return json.loads(controller.communicate(timeout=count / 50 + 120)[0].splitlines()[-1])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
