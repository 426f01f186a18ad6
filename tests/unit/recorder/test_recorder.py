import json
import resource
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader

from gaitloop.errors import InputError
from gaitloop.messages.actions import Ack, AddNote, ChooseWearer, EndTrial, Request, StartTrial
from gaitloop.messages.leg import Health, SpeedEstimate
from gaitloop.recordings import mcap_writer, recorder
from gaitloop.recordings.mcap import read_mcap, read_trial
from gaitloop.recordings.mcap_header import read_metadata
from gaitloop.recordings.read import read_recording
from tests.unit.labels.strolls import Step, stroll
from tests.unit.recorder.desk import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def ticks_in(path):
    """As the MCAP library's own reader finds them."""
    with path.open("rb") as file:
        messages = make_reader(file, validate_crcs=True).iter_messages("frame")
        return [json.loads(message.data)["tick"] for _, _, message in messages]


@contextmanager
def disk_full_at(size):
    """The kernel then cuts writes short and refuses more, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_walk_comes_back_exactly_with_lost_frames_as_gaps(desk):
    walk = stroll([Step()] * 3)
    walk.values[17, 2] = np.nan
    for index, (_, sample, reference) in enumerate(walk.ticks()):
        if index in (40, 41):
            desk.tick += 1
        else:
            desk.frame(sample, speed_ref_mps=reference)
    assert (desk.recorder.state.frames, desk.recorder.state.frames_lost) == (
        len(walk.values) - 2,
        2,
    )
    back = read_recording(*desk.close())
    walk.values[40:42] = walk.speed_ref_mps[40:42] = np.nan
    np.testing.assert_array_equal(back.select(walk.channels), walk.values)
    np.testing.assert_array_equal(back.speed_ref_mps, walk.speed_ref_mps)
    np.testing.assert_allclose(back.time_s, walk.time_s, atol=1e-12)


def test_a_finished_file_has_an_index_schemas_and_models(desk):
    desk.hear(Health(service="broker", pid=1), wearer_id="")
    desk.frames(3)
    desk.recorder.attach_model(4, b"weights")
    desk.recorder.attach_model(4, b"weights")
    with desk.close()[0].open("rb") as file:
        reader = make_reader(file)
        summary, attachments = reader.get_summary(), list(reader.iter_attachments())
    assert [channel.topic for channel in summary.channels.values()] == ["health", "frame"]
    assert json.loads(summary.schemas[2].data)["properties"]["tick"]["type"] == "integer"
    assert [(a.name, a.data) for a in attachments] == [("model-4.safetensors", b"weights")]


def test_a_file_that_was_never_closed_is_valid_up_to_its_last_save(desk):
    for _ in range(3):
        desk.frames(50)
        desk.recorder.save()
    desk.frames(20)
    assert ticks_in(*desk.files) == list(range(150))


def test_a_file_cut_short_anywhere_gives_its_whole_chunks(desk, tmp_path):
    for _ in range(3):
        desk.frames(50)
        desk.recorder.save()
    content, cut = desk.files[0].read_bytes(), tmp_path / "cut"
    counts = set()
    for size in range(0, len(content), 23):
        cut.write_bytes(content[:size])
        try:
            counts.add(len(read_mcap(cut).time_s))
        except InputError:
            counts.add(0)
    assert counts == {0, 50, 100, 150}


def test_damaged_foreign_and_newer_files_are_refused(desk, tmp_path, monkeypatch):
    desk.frames(500)
    (path,) = desk.close()
    content = bytearray(path.read_bytes())
    content[2000:2010] = bytes(10)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_mcap(path)
    path.write_text("time_s,speed\n1,2\n")
    with pytest.raises(InputError, match="not a recording that gaitloop made"):
        read_mcap(path)
    monkeypatch.setattr(mcap_writer, "FORMAT_VERSION", 2)
    later = Desk(tmp_path / "later")
    later.frames(1)
    with pytest.raises(InputError, match="newer format"):
        read_mcap(*later.close())


def test_every_frame_is_in_one_file_through_trials_restarts_and_wearers(desk):
    desk.frames(100)
    desk.request(StartTrial(name="ramp"))
    desk.frames(100)
    desk.boot_id = "restarted"
    desk.frames(100)
    desk.request(EndTrial())
    desk.frames(100)
    desk.request(StartTrial(name="level"))
    desk.frames(100)
    desk.wearer_id = "bo"
    desk.frames(100)
    files = desk.close()
    about = [(each["wearer"], each["trial"]) for each in map(read_metadata, files)]
    trials = ["", "ramp", "ramp", "", "level"]
    assert about == [*(("ada", trial) for trial in trials), ("bo", "")]
    assert [ticks_in(path) for path in files] == np.arange(600).reshape(6, 100).tolist()


def test_nothing_of_one_wearer_is_in_the_others_file(desk):
    desk.frames(100)
    request = desk.request(ChooseWearer(id="bo", mass_kg=61))
    desk.hear(Ack(request_id=request.request_id, service="sensor", ok=True, detail="bo wears it"))
    desk.wearer_id = "bo"
    desk.frames(1)
    desk.hear(SpeedEstimate(tick=99, time_s=0.99, speed_mps=1), wearer_id="ada")
    ada, bo = map(read_trial, desk.close())
    assert ada.messages(Request) == ada.messages(Ack) == bo.messages(SpeedEstimate) == []
    assert bo.messages(Request)[0].action.mass_kg == 61
    assert len(bo.messages(Ack)) == 1


def test_a_repeated_request_is_recorded_once(desk):
    desk.frames(1)
    desk.hear(desk.request(AddNote(text="two\nlines")))
    (request,) = read_trial(*desk.close()).messages(Request)
    assert request.action.text == "two\nlines"


def test_a_restarted_recorder_goes_on_with_the_trial_and_overwrites_nothing(tmp_path):
    for count in (5, 7):
        desk = Desk(tmp_path, interrupted="ramp")
        desk.frames(count)
        desk.close()
    assert [len(ticks_in(path)) for path in desk.files] == [5, 7]
    assert {read_metadata(path)["trial"] for path in desk.files} == {"ramp"}


def test_a_very_long_trial_goes_on_in_another_file(desk):
    desk.frames(1)
    desk.now_ns += recorder.MAX_FILE_NS
    desk.recorder.save()
    desk.frames(1)
    assert [ticks_in(path) for path in desk.close()] == [[0], [1]]


@given(st.text(min_size=1, max_size=200), st.text(min_size=1, max_size=64))
def test_any_name_makes_one_short_plain_file_name(trial, wearer_id):
    stem = recorder.file_stem(0, wearer_id, trial)
    assert len(stem.encode()) < 200
    assert all(character.isalnum() or character in "-_" for character in stem)


def test_actions_that_cannot_be_carried_out_say_why(desk):
    with pytest.raises(InputError, match="no leg"):
        desk.request(StartTrial(name="early"))
    desk.frames(1)
    with pytest.raises(InputError, match="no trial"):
        desk.request(EndTrial())


def test_a_full_disk_keeps_the_file_valid_and_loses_nothing_once_freed(desk):
    desk.frames(100)
    desk.recorder.save()
    (path,) = desk.files
    desk.frames(100)
    desk.request(StartTrial(name="ramp"))
    desk.frames(100)
    with disk_full_at(path.stat().st_size + 100), pytest.raises(OSError):
        desk.recorder.save()
    assert ticks_in(path) == list(range(100))
    desk.recorder.save()
    assert [tick for path in desk.files for tick in ticks_in(path)] == list(range(300))


def test_a_disk_that_stays_full_costs_counted_frames_and_no_more_memory(desk, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_UNSAVED_BYTES", 1000)
    desk.frames(100)
    with disk_full_at(0), pytest.raises(OSError):
        desk.recorder.save()
    desk.frames(30)
    with pytest.raises(InputError, match="cannot be written"):
        desk.request(AddNote(text="would be lost"))
    desk.recorder.save()
    desk.frames(10)
    assert desk.recorder.state.frames_lost == 30
    assert ticks_in(*desk.close()) == [*range(100), *range(130, 140)]
