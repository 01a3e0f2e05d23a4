"""Intervals, the three kinds of success, and when a winner is named."""

import random

import pytest
from afteraction_task_cost import intervals
from afteraction_task_cost.findings import analyze
from interval_simulation import coverage
from report_kit import record


def arm(model, sessions, rate, usd=1.0, **fields):
    """One task a session, with that share of successes and costs that vary a little."""
    return [
        record(f"{model}-{n}", (n < rate * sessions, usd * (1 + n % 3 / 10)), model=model, **fields)
        for n in range(sessions)
    ]


def trials(model, rewards, usd=1.0, first=0):
    return [
        record(f"{model}-{n}", (True, usd * (1 + n % 7)), model=model, benchmark_task=f"t{n}", reward=reward)
        for n, reward in enumerate(rewards, first)
    ]


def comparison_of(*arms):
    (comparison,) = analyze([each for records in arms for each in records], by=["model"])["comparisons"]
    return comparison


@pytest.mark.parametrize(("sessions", "rate"), [(12, 0.6), (40, 0.3), (40, 0.85)])
def test_intervals_cover_the_truth_about_95_times_in_100(sessions, rate):
    found = coverage(sessions, rate, runs=700)
    assert found.pop("rate, ignoring sessions") < 0.9
    assert all(0.92 <= share <= 0.99 for share in found.values()), found


def test_textbook_values():
    assert intervals.proportion([(1, 1)] * 7 + [(0, 1)] * 3) == pytest.approx((0.3968, 0.8922), abs=1e-4)
    assert [intervals.t_quantile(freedom) for freedom in (4, 9, 30)] == pytest.approx([2.776, 2.262, 2.042], abs=2e-3)
    assert intervals.proportion([(50, 50)]) == intervals.proportion([(1, 1)])  # one session is one observation


def test_the_three_kinds_of_success_stay_apart():
    records = [
        record("a", (False, 4), reward=1),  # the reward outranks the judge
        record("b", (True, 1), (False, 2), basis="user_reaction"),
        record("c", (True, 7), basis="claim_only"),
        record("d", (True, 9), basis="gate"),  # a classifier cannot call its own label verification
    ]
    success = analyze(records)["totals"]["success"]
    figures = {kind: (each["rate"]["n"], each["usd_per_success"]["value"]) for kind, each in success.items()}
    assert figures == {"verified": (1, 4), "judged": (2, 3), "claimed": (2, 8)}
    assert success["judged"]["usd_per_success"]["low"] is None


def test_a_clear_lead_wins_each_measure_separately():
    found = comparison_of(arm("good", 60, 0.9, usd=5), arm("cheap", 60, 0.5), arm("tiny", 3, 1))
    assert (found["rate"]["winner"], found["usd_per_success"]["winner"], found["too_small"]) == ("good", "cheap", 1)


@pytest.mark.parametrize(
    ("arms", "verdict"),
    [
        ([arm("a", 20, 0.7), arm("b", 20, 0.55)], "no_clear_lead"),
        ([arm("a", 4, 1), arm("b", 40, 0.1)], "too_few"),
        ([arm("a", 60, 0.95, kind="documents"), arm("b", 60, 0.3)], "different_work"),
        ([trials("a", [1] * 30), trials("b", [0] * 30, first=100)], "different_work"),
    ],
)
def test_no_winner_without_support(arms, verdict):
    found = comparison_of(*arms)
    assert found["rate"] == found["usd_per_success"] == {"verdict": verdict, "winner": None}
    assert found["text"].startswith("No winner")


def test_no_winner_on_claims_or_on_missing_usage():
    claims = arm("a", 60, 1, basis="claim_only") + arm("b", 60, 0.1, basis="claim_only")
    assert analyze(claims, by=["model"])["comparisons"] == []
    found = comparison_of(arm("a", 60, 0.8, usd=0.1, usage_complete=False), arm("b", 60, 0.8))
    assert found["usd_per_success"]["winner"] is None


@pytest.mark.parametrize(("kappa", "winner"), [(0.2, None), (0.7, "a")])
def test_no_winner_on_the_word_of_an_unreliable_judge(kappa, winner):
    measured = {"classifier": "task_outcome", "label": "outcome", "kappa": kappa}
    judge = {"name": "j", "reasoning_effort": None, "agreement": [measured]}
    findings = analyze(arm("a", 60, 0.9) + arm("b", 60, 0.3), by=["model"], judge=judge)
    assert findings["comparisons"][0]["rate"]["winner"] == winner
    assert any(f"outcome {kappa:.2f}" in note["text"] for note in findings["notes"])


def test_equal_groups_are_seldom_given_a_winner():
    dice, winners = random.Random(3), 0
    for _ in range(100):
        arms = [trials(model, [int(dice.random() < 0.5) for _ in range(25)]) for model in "abc"]
        winners += any(pair["rate"]["better"] for pair in comparison_of(*arms)["pairs"])
    assert winners <= 8


def test_pairing_by_task_finds_a_lead_that_overlapping_intervals_hide():
    arms = trials("a", [1] * 26 + [0] * 14), trials("b", [1] * 18 + [0] * 22, usd=3)
    first, second = (analyze(each)["totals"]["success"]["verified"]["rate"] for each in arms)
    assert first["low"] < second["high"]
    found = comparison_of(*arms)
    (pair,) = found["pairs"]
    assert (found["paired"], found["rate"]["winner"], found["usd_per_success"]["winner"]) == (True, "a", "a")
    assert (pair["tasks"], pair["rate"]["value"]) == (40, pytest.approx(0.2))
    assert pair["usd_per_success"]["value"] == pytest.approx(18 / 26 / 3)


def test_the_frontier_holds_the_groups_that_nothing_beats():
    arms = (
        arm("cheap", 10, 0.5) + arm("best", 10, 0.9, usd=5) + arm("beaten", 10, 0.4, usd=2) + arm("few", 2, 1, usd=0.1)
    )
    groups = analyze(arms, by=["model"])["groups"]
    assert {group["name"] for group in groups if group["success"]["judged"]["on_frontier"]} == {"cheap", "best"}
