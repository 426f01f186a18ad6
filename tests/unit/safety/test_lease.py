from gaitloop.control.lease import Lease


def play(lease, ticks, bidders, between_strides=False, start=0):
    """The holder at each tick."""
    holders = []
    for tick in range(start, start + ticks):
        lease.review(tick, between_strides)
        holders.append(lease.holder)
        for bidder in bidders:
            lease.bid(bidder, tick)
    return holders


def test_a_free_lease_goes_to_whoever_bids():
    assert play(Lease(2, 10), 3, ["a"]) == [None, "a", "a"]


def test_a_silent_holder_lapses():
    lease = Lease(2, 10)
    play(lease, 5, ["a"])
    assert play(lease, 4, [], start=5) == ["a", "a", None, None]


def test_a_newcomer_takes_over_only_after_its_trial_and_between_strides():
    lease = Lease(2, 10)
    play(lease, 5, ["a"])
    assert set(play(lease, 10, ["a", "b"], between_strides=True, start=5)) == {"a"}
    assert set(play(lease, 50, ["a", "b"], start=15)) == {"a"}
    assert play(lease, 1, ["a", "b"], between_strides=True, start=65) == ["b"]


def test_a_displaced_holder_stays_out_until_its_successor_dies_then_steps_in_without_a_gap():
    lease = Lease(2, 10)
    assert set(play(lease, 40, ["a", "b"], between_strides=True)[1:]) == {"b"}
    assert play(lease, 4, ["a"], start=40) == ["b", "b", "a", "a"]


def test_a_newcomer_that_may_not_displace_never_does():
    lease = Lease(2, 10)
    play(lease, 5, ["a"])
    for tick in range(5, 60):
        lease.review(tick, between_strides=True)
        lease.bid("a", tick)
        lease.bid("b", tick, may_displace=False)
    assert lease.holder == "a"
