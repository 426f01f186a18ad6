"""What reaches the leg on each tick, and whether it is armed. Nothing else decides either."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence

from gaitloop.channels import CHANNELS, RATE_HZ, Sample, can_control
from gaitloop.control.channel_watch import ChannelWatch
from gaitloop.control.fallback import Fallback
from gaitloop.control.impedance import LegImpedance, Phase
from gaitloop.control.lease import Lease
from gaitloop.control.limits import Limiter, thermal_derating
from gaitloop.control.preflight import PREFLIGHT_TICKS, why_not_arm
from gaitloop.errors import InputError
from gaitloop.messages.leg import ImpedanceCommand, PredictorBid
from gaitloop.messages.topics import fresh_s
from gaitloop.profile import Wearer

HELD_TICKS = round(fresh_s(ImpedanceCommand) * RATE_HZ)
"""A command stays in force over this many missed ticks; on the next, the fallback has the leg."""
UNCONTROLLED_TICKS = 5 * RATE_HZ
"""Long enough for a controller to restart and rejoin. After it, power returns only when asked."""
PREDICTOR_LAPSE_TICKS = round(fresh_s(PredictorBid) * RATE_HZ)
TRIAL_TICKS = RATE_HZ
"""A newcomer must keep up for this long before it displaces a working holder."""
LONGEST_PHASE_TICKS = 2 * RATE_HZ
"""A phase that lasts longer is standing."""
RESTING_RADPS = 0.5


class Guard:
    """Each tick: `begin`, then `hear` whatever arrives, then `settle` exactly once."""

    def __init__(self, hardware: str, wearer: Wearer, channels: Sequence[str]) -> None:
        self.tick = -1
        self.armed = False
        self.fault: str | None = None
        self.counts: Counter[str] = Counter(missed_ticks=0, fallback_ticks=0)
        self.applied: LegImpedance | None = None
        self.in_force: ImpedanceCommand | None = None
        """The command behind `applied`; None while that is the fallback's."""
        self.controllers = Lease(HELD_TICKS, TRIAL_TICKS)
        self.predictors = Lease(PREDICTOR_LAPSE_TICKS, TRIAL_TICKS)
        self._hardware = hardware
        self._channels = [name for name in channels if name in CHANNELS]
        self._can_control = can_control(channels)
        self._watch = ChannelWatch(channels)
        self._limiter = Limiter(hardware)
        self._recent: deque[Sample] = deque(maxlen=PREFLIGHT_TICKS)
        self._derating = 1.0
        self._commands: dict[str, ImpedanceCommand] = {}
        self._controlled_tick = 0
        self._phase: Phase | None = None
        self._phase_began_tick = 0
        self.fit(wearer)

    def fit(self, wearer: Wearer) -> None:
        self._wearer = wearer
        self._fallback = Fallback(self._hardware, wearer)
        self._recent.clear()
        self.controllers.revoke()
        self.predictors.revoke()

    def last_impedance(self) -> LegImpedance:
        """Stance support, for when there will be no more ticks: within every limit but the rate."""
        # A swing's passing speed must not weaken for good what is left in force.
        pose = {name: value for name, value in self._watch.held.items() if name.endswith("_rad")}
        for _ in range(RATE_HZ):
            self.applied = self._limiter.step(self._fallback.support, pose)
        return self._limiter.last

    @property
    def awaits_command(self) -> bool:
        command = self._holders_command()
        return self.armed and command is not None and command.tick < self.tick

    @property
    def at_rest(self) -> bool:
        """The knee has not swung for a second."""
        speeds_radps = (abs(sample.get("knee_velocity_radps", 0.0)) for sample in self._recent)
        return max(speeds_radps, default=0.0) < RESTING_RADPS

    def begin(self, sample: Sample, temperatures_c: Mapping[str, float]) -> dict[str, float]:
        """Starts a tick, and gives the sample without its bad values."""
        between_strides = self._between_strides()
        self.tick += 1
        self.controllers.review(self.tick, between_strides)
        self.predictors.review(self.tick, between_strides)
        self._derating = thermal_derating(temperatures_c)
        good = self._watch.screen(sample)
        self._recent.append(good)
        if self.controllers.holder:
            self._controlled_tick = self.tick
        if self.armed and self._can_control:
            if fault := self._lasting_fault():
                self.stop(fault)
            elif self.tick - self._controlled_tick > UNCONTROLLED_TICKS:
                self.stop("no controller for 5 s: see `gaitloop status`, then arm again")
        return good

    def hear(self, command: ImpedanceCommand) -> bool:
        """Whether this is the holder's answer to this tick. Nothing else is ever applied."""
        usable = command.in_step and (command.impedance is not None or not self._can_control)
        if command.tick != self.tick or command.wearer_id != self._wearer.id or not usable:
            return False
        holders = self._holders_command()
        up_to_date = holders is None or command.parameters_version >= holders.parameters_version
        self.controllers.bid(command.boot_id, self.tick, may_displace=up_to_date)
        self._commands[command.boot_id] = command
        first = holders is not None and holders.tick < self.tick
        return first and command.boot_id == self.controllers.holder

    def hear_predictor(self, bid: PredictorBid) -> None:
        if bid.tick <= self.tick and bid.estimating:
            self.predictors.bid(bid.boot_id, bid.tick)

    def settle(self) -> LegImpedance | None:
        """What to apply for this tick; None for a leg that cannot be controlled."""
        sample, command = self._watch.held, self._holders_command()
        self.counts["missed_ticks"] += self.awaits_command
        self._commands = {
            boot_id: each
            for boot_id, each in self._commands.items()
            if self.tick - each.tick <= HELD_TICKS
        }
        if not self._can_control:
            return None
        wanted = self._fallback.step(sample)
        self.in_force = command if self.armed else None
        if self.in_force and self.in_force.impedance:
            wanted = self.in_force.impedance
            if self._fallback.needs_support(sample, wanted, self.in_force.phase):
                wanted = self._fallback.support
                self.counts["supported_ticks"] += 1
        elif self.armed:
            self.counts["fallback_ticks"] += 1
        self.applied = self._limiter.step(wanted, sample, self._derating)
        return self.applied

    def stop(self, why: str) -> None:
        """Latches the safe state until `arm`. The first reason is the one that is kept."""
        self.counts["stops"] += self.armed
        self.armed, self.fault = False, self.fault or why

    def arm(self) -> None:
        if why := self.why_not_ready():
            raise InputError(f"cannot arm: {why}")
        self.armed, self.fault = True, None

    def why_not_ready(self) -> str | None:
        if self._wearer.mass_kg is None:
            return f"the wearer's mass is unknown: `gaitloop wearer {self._wearer.id} --mass-kg KG`"
        if self._can_control and (
            why := self._lasting_fault() or why_not_arm(self._recent, self._wearer, self._channels)
        ):
            return why
        return None if self.controllers.holder else "no controller is in step with the leg"

    def _lasting_fault(self) -> str | None:
        hot = "a motor is near its thermal limit: let it cool" if self._derating == 0 else None
        return self._watch.fault or hot

    def _holders_command(self) -> ImpedanceCommand | None:
        return self._commands.get(self.controllers.holder or "")

    def _between_strides(self) -> bool:
        """At a heel strike, or when nobody is stepping."""
        command = self._holders_command()
        phase = command.phase if command and self.armed else None
        if phase != self._phase:
            self._phase, self._phase_began_tick = phase, self.tick
            return phase == Phase.STANCE_FLEXION
        return phase is None or self.tick - self._phase_began_tick > LONGEST_PHASE_TICKS
