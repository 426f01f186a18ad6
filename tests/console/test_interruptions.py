"""What the operator sees, and can still do, when parts fail."""

import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from gaitloop.messages.actions import Arm, DirectProtocol
from gaitloop.messages.learning import LearningState, ModelReady
from gaitloop.messages.leg import LegInfo, SensorFrame
from gaitloop.messages.visit import ProtocolState
from tests.console.browser import arm, command, confirmed, link_of, opened, press, show
from tests.system.rig import FAST_PATH, running

SERVICES = (*FAST_PATH, "recorder", "backward-estimator", "console")
PROTOCOL = """
[[trials]]
name = "learn"
belt = "0.6:2,0.7:15"
restart = true
[[trials]]
name = "unseen"
belt = "0.5:5"
withheld_mps = [0.5]
"""


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "protocols").mkdir()
    (folder / "protocols/short.toml").write_text(PROTOCOL)
    walk = {"GAITLOOP_SIM_PROFILE": "0.6:3600"}
    with running(folder, SERVICES, walk, pace=2, method="none") as rig:
        rig.until(SensorFrame, lambda frame: frame.armed)
        yield rig


@pytest.fixture
def rig(shared_rig):
    while not shared_rig.catch_up().armed:
        shared_rig.until(LegInfo, lambda info: not info.not_ready)
        shared_rig.ask(Arm())
    return shared_rig


@pytest.fixture
def page(browser, rig):
    with opened(browser, link_of(rig)) as page:
        expect(page.locator("#leg-state")).to_have_text("Armed")
        yield page


@contextmanager
def frozen(rig, *names):
    for name in names:
        rig.process(name).send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for name in names:
            rig.process(name).send_signal(signal.SIGCONT)


def walk_on(rig, reached):
    """A service that a busy machine slows down pauses the trial too; an operator would resume."""

    def resumed_until_reached(state):
        if "gaitloop status" in state.cue or "silent" in state.cue:
            rig.ask(DirectProtocol(do="start"))
        return reached(state)

    rig.until(ProtocolState, resumed_until_reached)


def test_a_protocol_resumes_after_a_stop_and_after_a_killed_console(rig, page):
    show(page, "Protocol")
    page.locator("#trials li", has_text="short").get_by_role("button").click()
    expect(page.locator("#trials")).to_contain_text("--withhold 0.5")
    press(page, "Start")
    walk_on(rig, lambda state: state.stage == 1 and state.status == "holding")
    page.keyboard.press("Space")
    expect(page.locator("#cue")).to_contain_text("Paused: the leg was stopped")
    rig.until(LearningState, lambda state: state.frozen)
    arm(page)
    assert "resuming trial learn" in command(rig, "protocol", "start")

    walk_on(rig, lambda state: state.status == "holding")
    rig.process("console").kill()
    expect(page.locator("#alerts")).to_contain_text("Connection lost")
    paused = rig.until(ProtocolState, lambda state: "console started again" in state.cue)
    assert paused.stage == 1
    rig.until(SensorFrame, lambda frame: frame.speed_ref_mps == 0)
    press(page, "Resume")
    walk_on(rig, lambda state: state.trial == "unseen")
    expect(page.locator("#cue-start")).to_be_disabled()
    assert "(done)" in command(rig, "protocol", "status")
    assert sum("restarted" in model.reason for model in rig.heard[ModelReady]) == 1
    assert len(list(rig.settings.out_dir.glob("*short-learn.mcap"))) == 1

    rig.until(LearningState, lambda state: state.frozen)
    command(rig, "protocol", "close")
    rig.until(LearningState, lambda state: not state.frozen)


def test_a_stuck_or_closed_browser_and_a_frozen_console_never_touch_control(browser, rig, page):
    command(rig, "belt", "0.6")
    before = rig.counts()
    with opened(browser, link_of(rig)) as stuck:
        expect(stuck.locator("#leg-state")).to_have_text("Armed")
        devtools = stuck.context.new_cdp_session(stuck)
        devtools.send("Debugger.enable")
        devtools.send("Debugger.pause")
        frames = rig.walk(300)
        show(page, "Learning")
        press(page, "Freeze")
        confirmed(page, "frozen")
    with frozen(rig, "console"):
        frames += rig.walk(300)
    assert all(frame.armed and not frame.fallback for frame in frames)
    assert rig.counts()["missed_ticks"] == before["missed_ticks"]


def test_a_page_without_the_token_sees_the_walk_and_changes_nothing(browser, rig):
    with opened(browser, link_of(rig).partition("#")[0]) as page:
        expect(page.locator("#leg-state")).to_have_text("Armed")
        expect(page.locator("#alerts")).to_contain_text("View only")
        page.keyboard.press("Escape")
        expect(page.locator("#alerts")).to_contain_text("Stop was NOT confirmed")
        assert rig.catch_up().armed
        page.goto(command(rig, "console").strip())
        expect(page.locator("#alerts")).not_to_contain_text("View only")


def test_a_silent_leg_looks_stale_and_says_what_to_do(rig, page):
    with frozen(rig, "sensor"):
        expect(page.locator("#alerts .fault")).to_contain_text("Stop the treadmill")
        expect(page.locator("#speed-card")).to_have_class("stale")
        expect(page.locator("#speed-estimate")).to_have_text("\N{EN DASH}")
        expect(page.locator("#leg-state")).to_have_text("Unknown")
    expect(page.locator("#speed-card")).not_to_have_class("stale")


def test_stop_needs_neither_the_broker_nor_redis_and_passes_a_waiting_action(rig, page):
    rig.stack.end_children("broker", "redis")
    expect(page.locator("#alerts")).to_contain_text("The broker is silent")
    page.evaluate("""() => {
        const answer = document.getElementById("answer");
        window.answers = [];
        const note = () => answers.push(answer.textContent);
        new MutationObserver(note).observe(answer, {childList: true});
    }""")
    page.get_by_label("Note", exact=True).fill("nobody hears this")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page.locator("#leg-state")).to_have_text("Stopped")
    expect(page.locator("#answer")).to_contain_text("the recorder did not answer")
    assert "sensor: stopped" in page.evaluate("answers[0]")
    expect(page.get_by_label("Note", exact=True)).to_have_value("nobody hears this")
