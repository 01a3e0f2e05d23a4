"""Usage goes to tasks, and tokens become dollars."""

from datetime import UTC, datetime

import genai_prices
import pytest
from afteraction import AfteractionError, Session
from afteraction.session import ModelCall, Prompt, Reply, Stop, ToolCall, Trial
from afteraction.usage import total
from afteraction_task_cost.attribution import summarise
from afteraction_task_cost.findings import analyze
from afteraction_task_cost.prices import list_price, own_prices
from hypothesis import given
from hypothesis import strategies as st

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def prompt(time=None):
    return Prompt(anchor="p", text="", time=time)


def analysed(*events, prices=None, **fields):
    """Every prompt opens a task."""
    openers = range(1, 1 + sum(isinstance(event, Prompt) for event in events))
    record = summarise(Session(id="s", events=list(events), **fields), openers=openers)
    return analyze([record], prices=own_prices(prices or {}))


def column(findings, name):
    return [task[name] for task in findings["tasks"]]


calls = st.builds(
    ModelCall,
    model=st.sampled_from(["a", "b", None]),
    is_total=st.booleans(),
    calls=st.integers(0, 9),
    agent=st.sampled_from([None, "helper"]),
    input_tokens=st.none() | st.integers(0, 10**7),
    output_tokens=st.none() | st.integers(0, 10**5),
    usd=st.none() | st.floats(0, 50),
)


@given(st.lists(calls | st.builds(prompt) | st.just(Reply(text="")), max_size=25), st.sets(st.integers(1, 8)))
def test_tasks_add_up_to_their_session(events, openers):
    session = Session(events=[*events, ModelCall(input_tokens=1, output_tokens=1, usd=1)])
    turns = sum(isinstance(event, Prompt) for event in events)
    findings = analyze([summarise(session, openers=[turn for turn in openers if turn <= turns])])
    for ours, theirs in (("input_tokens",) * 2, ("output_tokens",) * 2, ("usd", "usd")):
        expected = total(session.model_calls, theirs).value
        assert sum(value or 0 for value in column(findings, ours)) == pytest.approx(expected, abs=1e-9)
        assert findings["sessions"][0][ours] == findings["totals"][ours] == pytest.approx(expected, abs=1e-9)
    assert findings["totals"]["model_calls"] == sum(call.calls for call in session.model_calls)


def test_calls_time_and_subagents_go_to_their_task():
    findings = analysed(
        ModelCall(usd=1),  # before any prompt
        prompt(100),
        ModelCall(model="big", usd=2, time=130),
        *[ModelCall(model="small", usd=1, agent="scout", role="explore", time=140)] * 2,
        Stop(time=9000),
        prompt(10_000),
        ToolCall(name="edit", time=10_005),
        ModelCall(model="other", effort="high", usd=8, time=10_010),
    )
    assert column(findings, "usd") == [5, 8]
    assert column(findings, "subagent_usd") == [2, None]
    assert column(findings, "seconds") == [40, 10]
    assert [group["name"] for group in findings["groups"]] == ["unknown · big", "unknown · other (high)"]


def test_totals_are_shared_among_the_tasks_that_they_cover_and_say_so():
    work = ToolCall(name="edit")
    findings = analysed(
        *(prompt(), prompt(), work, work),
        ModelCall(model="a", is_total=True, input_tokens=400, usd=4),
        ModelCall(model="b", is_total=True, input_tokens=40, usd=4),
        prompt(),
        ModelCall(model="a", is_total=True, input_tokens=7, usd=1),
    )
    assert column(findings, "input_tokens") == [110, 330, 7]
    assert column(findings, "share_of_total") == [True, True, False]
    assert any("only session totals" in note["text"] for note in findings["notes"])


def test_a_trial_is_one_task_and_partial_credit_is_no_success():
    findings = analysed(prompt(), prompt(), ModelCall(usd=1), trial=Trial(task="t", reward=0.6))
    assert [(task["outcome"], task["evidence"]) for task in findings["tasks"]] == [("partially_succeeded", "verified")]
    assert findings["totals"]["success"]["verified"]["usd_per_success"]["value"] is None


def test_unknown_is_not_free():
    findings = analysed(
        *(prompt(), ModelCall(model="homemade-7b", input_tokens=900, output_tokens=100)),
        *(prompt(), ModelCall(model="gpt-5", output_tokens=100)),  # most of a call's price is its input
        *(prompt(), ModelCall(model="homemade-7b", input_tokens=5), ModelCall(usd=2)),
    )
    assert column(findings, "usd") == [None, None, 2]
    assert column(findings, "fully_priced") == [False] * 3
    assert findings["totals"]["lower_bound"]
    assert findings["pricing"]["unpriced_models"] == [{"model": "homemade-7b", "tokens": 1005}]
    assert column(analysed(prompt()), "usd") == [None]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("claude-sonnet-4-5-20250929",) * 2,
        ("claude-haiku-4.5", "claude-haiku-4-5"),
        ("anthropic/claude-opus-4-5", "claude-opus-4-5"),
        ("gpt-5",) * 2,
        ("gemini/gemini-2.5-pro", "gemini-2.5-pro"),
    ],
)
@pytest.mark.parametrize("input_tokens", [50_000, 200_000, 300_000])
def test_list_prices_are_those_of_genai_prices(ours, theirs, input_tokens):
    counts = {
        "input_tokens": input_tokens,
        "output_tokens": 700,
        "cache_write_tokens": 9000,
        "cache_write_1h_tokens": 4000,
    }
    usage = genai_prices.Usage(cache_read_tokens=30_000, **counts)
    expected = genai_prices.calc_price(usage, theirs, genai_request_timestamp=NOON).total_price
    call = ModelCall(model=ours, time=NOON.timestamp(), cached_tokens=30_000, **counts)
    assert list_price(call) == pytest.approx(float(expected))


def test_a_total_of_short_calls_is_not_priced_as_one_long_call():
    one = list_price(ModelCall(model="claude-sonnet-4-5", input_tokens=50_000))
    assert list_price(ModelCall(model="claude-sonnet-4-5", input_tokens=500_000, calls=10)) == pytest.approx(10 * one)


def test_recorded_dollars_beat_own_prices_which_beat_the_list():
    million = {"model": "gpt-5", "input_tokens": 10**6, "cached_tokens": 500_000, "output_tokens": 10**6}
    prices = {"gpt-*": {"input": 10, "output": 100, "cache_read": 2}, "*": {"input": 0, "output": 0}}
    findings = analysed(prompt(), ModelCall(**million, usd=3), prompt(), ModelCall(**million), prices=prices)
    assert column(findings, "recorded_usd") == [3, None]
    assert column(findings, "estimated_usd") == [None, 106]
    assert findings["pricing"]["own_prices"] == ["gpt-5"]


@pytest.mark.parametrize(
    ("price", "problem"),
    [
        ({"input": 1}, "needs both"),
        ({"input": "3", "output": 1}, "input must be a number"),
        ({"input": 1, "output": float("nan")}, "output must be a number"),
        ({"input": -1, "output": 1}, "input must be a number"),
        ({"input": 1, "output": 1, "cached": 1}, "unknown key 'cached'"),
        ({"5": {"input": 1}}, "needs quotes"),
    ],
)
def test_a_bad_price_is_refused(price, problem):
    with pytest.raises(AfteractionError, match=problem):
        own_prices({"gpt-5": price})
