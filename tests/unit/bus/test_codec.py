import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitloop.channels import CHANNELS
from gaitloop.control.impedance import Impedance, LegImpedance, Phase
from gaitloop.messages.actions import AddNote, Request
from gaitloop.messages.leg import ImpedanceCommand, SensorFrame
from gaitloop.messages.topics import PREFIXES, TOPICS, decode, encode

numbers = st.floats(allow_nan=False, allow_infinity=False)
laws = st.builds(Impedance, numbers, numbers, numbers)
impedances = st.none() | st.builds(LegImpedance, laws, laws)
common = {"tick": st.integers(0, 2**53), "time_s": numbers, "phase": st.sampled_from(Phase)}
messages = (
    st.builds(
        SensorFrame,
        sample=st.dictionaries(st.sampled_from(CHANNELS), numbers),
        applied=impedances,
        **common,
    )
    | st.builds(ImpedanceCommand, impedance=impedances, **common)
    | st.builds(
        Request, request_id=st.just("1"), action=st.builds(AddNote, text=st.text(min_size=1))
    )
)


@given(messages)
def test_a_message_comes_back_exactly(message):
    assert decode(encode(message)) == message


@given(st.sampled_from([b"", *PREFIXES.values()]), st.binary())
def test_garbage_is_refused(prefix, body):
    with pytest.raises(ValueError):
        decode(prefix + b"[" + body)


LAW = {"stiffness_nm_per_rad": 1, "damping_nms_per_rad": 1, "equilibrium_rad": 0}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"schema_version": 2}, "schema_version"),
        ({"impedance": {"knee": LAW | {"equilibrium_rad": float("nan")}, "ankle": LAW}}, "finite"),
        ({"torque_nm": 5}, "Extra"),
        ({"boot_id": "x" * 70_000}, "too large"),
    ],
)
def test_a_flawed_command_is_refused(change, words):
    command = {"tick": 1, "time_s": 0, "impedance": {"knee": LAW, "ankle": LAW}}
    assert decode(b"command " + json.dumps(command).encode()).tick == 1
    with pytest.raises(ValueError, match=words):
        decode(b"command " + json.dumps(command | change).encode())


def test_no_subscription_hears_another_topic():
    for model, prefix in PREFIXES.items():
        assert [other for other in TOPICS if PREFIXES[other].startswith(prefix)] == [model]
