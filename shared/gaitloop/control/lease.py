"""Which of several controllers, or predictors, the leg listens to."""

from dataclasses import dataclass


@dataclass(slots=True)
class _Bid:
    since_tick: int
    last_tick: int


class Lease:
    """Bidders are boot ids, which sort by age. The newest one that has proved itself wins.

    A displaced holder that goes on bidding is a standby: it steps in the moment the holder lapses.
    """

    def __init__(self, lapse_ticks: int, trial_ticks: int) -> None:
        self.holder: str | None = None
        self._lapse_ticks = lapse_ticks
        self._trial_ticks = trial_ticks
        self._bids: dict[str, _Bid] = {}

    def bid(self, bidder: str, tick: int, may_displace: bool = True) -> None:
        """`bidder` was alive at `tick`; only an unbroken run of `may_displace` counts as trial."""
        bid = self._bids.setdefault(bidder, _Bid(tick, tick))
        bid.last_tick = tick
        if not may_displace:
            bid.since_tick = tick

    def review(self, tick: int, between_strides: bool) -> None:
        """Call as each tick begins, so that the holder never changes within one."""
        self._bids = {
            bidder: bid
            for bidder, bid in self._bids.items()
            if tick - bid.last_tick <= self._lapse_ticks
        }
        if self.holder not in self._bids:
            self.holder = max(self._bids, default=None)
        elif between_strides and self.holder is not None:
            proved = [
                bidder
                for bidder, bid in self._bids.items()
                if bid.last_tick - bid.since_tick >= self._trial_ticks
            ]
            self.holder = max([self.holder, *proved])

    def revoke(self) -> None:
        self.holder = None
        self._bids.clear()
