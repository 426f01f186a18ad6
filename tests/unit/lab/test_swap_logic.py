"""Scripted services on a fake clock."""

import pytest

from gaitloop.bus.sole import unread
from gaitloop.errors import InputError
from gaitloop.lab.swap import Condition, Swap
from gaitloop.messages.leg import Health


def says(state, in_charge, seq, detail=""):
    health = Health(service="any", pid=1, state=state, in_charge=in_charge, seq=seq, detail=detail)
    return Condition(state == "ok", detail, health)


class Bench:
    """`script(age_s, bench)` is the new one's condition. The old one is always well."""

    def __init__(self, script):
        self.now_s, self.events, self.script = 0.0, [], script

    def swap(self, service, side_by_side=True):
        old = Scripted("old", self, lambda: says("ok", True, 0))
        new = Scripted("new", self, lambda: self.script(self.now_s, self))
        quiet = lambda _: None  # noqa: E731
        Swap(service, old, new, side_by_side, 60, 5, quiet, lambda: self.now_s, self.sleep).run()

    def sleep(self, seconds):
        self.now_s += seconds

    def order(self):
        return [event for event, _ in self.events]


class Scripted:
    def __init__(self, name, bench, condition):
        self.name, self.bench, self.condition = name, bench, condition

    def start(self):
        self.bench.events.append((f"start {self.name}", self.bench.now_s))

    def stop(self):
        if self.bench.order()[-1:] != [f"stop {self.name}"]:
            self.bench.events.append((f"stop {self.name}", self.bench.now_s))


def takes_the_lease_at_3_s(now_s, _):
    return says("ok", now_s >= 3, round(2 * now_s))


def succeeds(now_s, bench):
    if "stop old" in bench.order():
        return says("ok", True, round(2 * now_s))
    return says("waiting", False, 0) if now_s >= 3 else Condition(False)


def test_the_old_controller_stands_by_until_the_new_one_has_commanded_through_its_probation():
    bench = Bench(takes_the_lease_at_3_s)
    bench.swap("controller")
    assert bench.order() == ["start new", "stop old"]
    assert 8 <= bench.events[-1][1] < 10


def test_the_old_recorder_ends_as_soon_as_the_new_one_listens_and_no_sooner():
    bench = Bench(succeeds)
    bench.swap("recorder")
    assert bench.events[1] == ("stop old", pytest.approx(3, abs=0.31))


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (lambda *_: Condition(False, "no such module", ended=True), "ended: no such module"),
        (lambda *_: Condition(False), "within 60 s: it is silent"),
        (lambda now_s, _: says("ok", False, round(now_s)), "within 60 s: it does not keep up"),
        (lambda now_s, _: says("ok", now_s < 4, round(now_s)), "at work: it does not keep up"),
        (
            lambda now_s, _: says("ok", True, 7) if now_s < 10 else Condition(False, "froze"),
            "froze",
        ),
    ],
)
def test_an_unwell_controller_never_ends_the_old_one(script, reason):
    bench = Bench(script)
    with pytest.raises(InputError, match=f"{reason}.*kept the old one"):
        bench.swap("controller")
    assert bench.order() == ["start new", "stop new"]


def fails_in_charge(now_s, bench):
    in_charge = "stop old" in bench.order()
    return says("failing", True, 1, "no disk") if in_charge else succeeds(now_s, bench)


def test_a_recorder_that_fails_in_charge_hands_back_at_once_to_one_that_listens():
    bench = Bench(fails_in_charge)
    with pytest.raises(InputError, match="no disk"):
        bench.swap("recorder")
    assert bench.order() == ["start new", "stop old", "start old", "stop new"]
    assert bench.now_s < 4


def test_two_that_need_one_port_never_run_together():
    bench = Bench(fails_in_charge)
    with pytest.raises(InputError, match="no disk"):
        bench.swap("console", side_by_side=False)
    assert bench.order()[:4] == ["stop old", "start new", "stop new", "start old"]


def test_ctrl_c_rolls_back():
    def interrupted(now_s, bench):
        if now_s > 5:
            raise KeyboardInterrupt
        return succeeds(now_s, bench)

    bench = Bench(interrupted)
    with pytest.raises(KeyboardInterrupt):
        bench.swap("recorder")
    assert bench.order() == ["start new", "stop old", "start old", "stop new"]


def test_the_sensor_is_never_touched():
    bench = Bench(succeeds)
    with pytest.raises(InputError, match="cannot be swapped"):
        bench.swap("sensor")
    assert not bench.events


HEARD = [b"leg 1", b"frame 1", b"leg 2", b"request 1", b"frame 2", b"request 1", b"frame 3"]


@pytest.mark.parametrize(
    ("last_read", "inherited"),
    [
        (b"frame 1", [b"leg 1", *HEARD[2:]]),
        (b"request 1", [b"leg 2", b"frame 3"]),  # A repeated request is not carried out again.
        (b"frame 0", HEARD),  # The predecessor lagged behind all that its successor heard.
        (b"", [b"leg 2"]),  # It was killed.
    ],
)
def test_a_successor_inherits_what_its_predecessor_had_not_read(last_read, inherited):
    assert list(unread(HEARD, last_read)) == inherited
