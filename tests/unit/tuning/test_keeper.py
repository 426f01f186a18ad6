import fakeredis
import pytest

from gaitloop.channels import CHANNELS
from gaitloop.control.impedance import LegOffsets, Offset
from gaitloop.control.responder import Responder
from gaitloop.errors import InputError
from gaitloop.messages.actions import Tune
from gaitloop.messages.leg import LegInfo, SensorFrame
from gaitloop.messages.tuning import Parameters
from gaitloop.profile import Wearer
from gaitloop.store.state import StateStore
from gaitloop_services.irl_tuner.keeper import Keeper
from gaitloop_services.irl_tuner.main import Tuning

THIRD = Parameters(version=3, offsets=LegOffsets(knee=(Offset(0.2),) * 4))
WILD = Parameters(version=9, offsets=LegOffsets(knee=(Offset(7),) * 4))


@pytest.fixture
def store():
    return StateStore(fakeredis.FakeRedis(server=fakeredis.FakeServer()))


def test_what_the_disk_refused_is_saved_when_it_has_room_even_for_a_former_wearer(tmp_path, store):
    (tmp_path / "ada").write_text("in the way of the folder")
    keeper = Keeper(tmp_path, store)
    keeper.save("ada", THIRD)
    assert "impedance-sim.json" in keeper.disk_problem
    assert (keeper.load("ada", "sim"), keeper.load("bo", "sim")) == (THIRD, Parameters())
    (tmp_path / "ada").unlink()
    keeper.retry()
    assert (keeper.disk_problem, Keeper(tmp_path, store).load("ada", "sim")) == ("", THIRD)


def test_the_higher_version_wins_unless_it_is_out_of_bounds(tmp_path, store):
    keeper = Keeper(tmp_path, store)
    keeper.reconcile("ada", THIRD)
    assert keeper.reconcile("ada", Parameters(version=2)) == THIRD
    assert keeper.reconcile("bo", Parameters()) == Parameters()
    store.put("ada:sim", WILD)
    assert keeper.reconcile("ada", THIRD) == store.get("ada:sim", Parameters) == THIRD


def test_a_tuning_on_the_simulated_leg_never_reaches_the_real_one(tmp_path, store):
    keeper = Keeper(tmp_path, store)
    keeper.save("ada", THIRD)
    keeper.reconcile("ada", THIRD)
    assert keeper.reconcile("ada", keeper.load("ada", "osl")) == Parameters(hardware="osl")

    leg = {"source": "osl", "hardware": "osl", "bears_a_person": True, "channels": CHANNELS}
    responder = Responder(LegInfo(wearer=Wearer(id="ada"), **leg))
    responder.propose(THIRD)
    assert responder.respond(SensorFrame(tick=1, time_s=0, sample={})).parameters_version == 0


@pytest.mark.parametrize(
    "content", ['{"schema_version": 2}', '{"hardware": "osl"}', "", WILD.model_dump_json()]
)
def test_an_unusable_file_is_refused_by_name(tmp_path, store, content):
    (tmp_path / "ada").mkdir()
    (tmp_path / "ada/impedance-sim.json").write_text(content)
    with pytest.raises(InputError, match=r"impedance-sim\.json.*move it away"):
        Keeper(tmp_path, store).load("ada", "sim")


def test_a_request_before_the_leg_is_known_is_refused_with_a_reason(tmp_path, store):
    with pytest.raises(InputError, match="ask again"):
        Tuning(None, Keeper(tmp_path, store)).carry_out(Tune(do="start"))
