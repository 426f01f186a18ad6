"""A whole visit in a browser, against every service."""

import zipfile

from playwright.sync_api import expect

from gaitloop.messages.actions import AddNote, Request
from gaitloop.messages.learning import LearningState
from gaitloop.messages.leg import SensorFrame
from gaitloop.messages.tuning import Parameters, TuningState
from gaitloop.recordings.mcap import read_trial
from gaitloop.roster import SERVICES
from gaitloop.speed.model import SHIPPED_MODEL, SpeedModel
from gaitloop.store.connection import connect
from gaitloop.store.models import ModelStore
from tests.console.browser import TABLET, arm, confirmed, link_of, opened, press, show
from tests.system.rig import running

NAME = "../<img src=x onerror=document.body.remove()>"
NOTE = "=1+1 </script><b id=planted>`sore` knee</b> é"
WALK = {"GAITLOOP_SIM_PROFILE": "1.1:600", "GAITLOOP_TUNER_AUTOSTART": "false"}


def choose_wearer(page, wearer_id, mass="", height=""):
    show(page, "Visit")
    for label, text in (("ID, new or known", wearer_id), ("Mass, kg", mass), ("Height, m", height)):
        page.get_by_label(label).fill(text)
    press(page, "Use this wearer")


def stop(page, key):
    page.keyboard.press(key)
    expect(page.locator("#alerts .fault")).to_contain_text("The leg is stopped")


def learned(rig, wearer_id):
    """The speed model's weights, the bins, the coreset and the impedance, as now in use."""
    now_s = rig.catch_up().leg_time_s
    state, parameters = (
        rig.until(topic, lambda each: each.wearer_id == wearer_id and each.leg_time_s > now_s)
        for topic in (LearningState, Parameters)
    )
    model = ModelStore(connect(rig.settings, 10)).get(wearer_id, state.model_version)
    return weights_of(model), state.bins, state.coreset_strides, parameters.offsets


def weights_of(model):
    return {name: array.tobytes() for name, array in model.weights.items()}


def walk_and_tune(page, rig):
    show(page, "Walk")
    expect(page.locator("#speed-belt")).to_have_text("1.10")
    expect(page.locator("#speed-label")).to_contain_text("1.")
    expect(page.locator("#phase")).not_to_have_text("Safe fallback")
    show(page, "Knee")
    press(page, "Start tuning")
    rig.until(TuningState, lambda state: state.updates >= 2)
    press(page, "Pause tuning")
    expect(page.locator("#tuning-state")).to_have_text("Paused")
    press(page, "Ankle")
    press(page, "raise stiffness in stance extension")
    expect(page.locator("#offsets")).to_contain_text("×1.05")  # noqa: RUF001
    press(page, "Undo")
    expect(page.locator("#offsets")).not_to_contain_text("×1.05")  # noqa: RUF001
    rig.until(LearningState, lambda state: state.wearer_id == "ada" and state.accepted >= 2)
    show(page, "Learning")
    press(page, "Freeze")
    expect(page.locator("#learning-state")).to_have_text("Frozen")
    press(page, "Roll back")
    expect(page.locator("#models")).to_contain_text("rolled back")


def take_the_data_home(page):
    show(page, "Visit")
    row = page.locator("#recordings li", has_text=NAME)
    with page.expect_download() as download:
        row.get_by_role("button", name="CSV").click()
    assert any(name.endswith(".csv") for name in zipfile.ZipFile(download.value.path()).namelist())
    press(page, "Report of the visit")
    with page.context.expect_page() as tab:
        press(page, "Open report")
    report = tab.value
    expect(report.locator("body")).to_contain_text(NOTE)
    expect(report.locator(".main-svg").first).to_be_visible()
    assert report.evaluate("window.origin") == "null"
    assert report.locator("#planted").count() == 0
    report.close()


def test_a_visit_from_a_new_wearer_to_the_report_and_the_next_wearer(tmp_path, browser):
    with (
        running(tmp_path, SERVICES, WALK, pace=2) as rig,
        opened(browser, link := link_of(rig), TABLET) as page,
    ):
        expect(page.locator("#leg-state")).to_have_text("Armed")
        assert "token" not in page.url
        stop(page, "Space")
        choose_wearer(page, NAME)
        expect(page.locator("#answer.warning")).to_contain_text("Not done")
        choose_wearer(page, "ada", "68,5", "1.70")
        expect(page.locator("#wearer-facts")).to_contain_text("1.70 m")
        untouched = learned(rig, "ada")
        assert untouched[:2] == (weights_of(SpeedModel.load(SHIPPED_MODEL)), {})

        page.get_by_label("Trial name").fill(NAME)
        press(page, "Start trial")
        expect(page.locator("#trial-name")).to_have_text(NAME)
        arm(page)
        walk_and_tune(page, rig)
        page.get_by_label("Note", exact=True).press_sequentially(NOTE)
        press(page, "Add note")
        confirmed(page, "recorder: noted")
        assert rig.catch_up().armed, "a space in a note is no Stop"
        page.get_by_label("Note", exact=True).focus()
        stop(page, "Escape")
        assert not rig.catch_up().armed
        arm(page)
        rig.until(SensorFrame, lambda frame: frame.armed)
        page.locator("#stop").click()
        confirmed(page, "sensor: stopped")
        press(page, "End trial")
        confirmed(page, "0 lost")

        show(page, "Visit")
        expect(page.locator("#events")).to_contain_text(NOTE)
        assert page.locator("#planted").count() == 0

        adas = learned(rig, "ada")
        assert [hers != new for hers, new in zip(adas, untouched, strict=True)] == [True] * 4
        choose_wearer(page, "ben")
        expect(page.locator("#wearer")).to_have_text("ben")
        assert learned(rig, "ben") == untouched
        for trace in (NOTE, NAME, "rolled back"):
            expect(page.locator("#visit")).not_to_contain_text(trace)
        press(page, "ada")
        assert learned(rig, "ada") == adas
        rig.stack.end_children("cl-trainer", "sensor")
        take_the_data_home(page)

    (file,) = (tmp_path / "out").glob("*_ada_*.mcap")
    asked = [request.action for request in read_trial(file).messages(Request)]
    assert AddNote(text=NOTE) in asked
    assert {"arm", "tune", "edit-impedance", "learning", "stop"} <= {each.kind for each in asked}
    token = link.partition("#token=")[2]
    written = [log.read_text() for log in (tmp_path / "out/logs").iterdir()]
    assert token not in "".join([*written, str(read_trial(file).metadata), str(rig.heard)])
