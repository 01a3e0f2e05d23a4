"""A document's model calls, squared with the totals that it states."""

from collections.abc import Mapping, Sequence
from typing import Any

from afteraction import SessionBuilder
from afteraction.builder import Origin, amount, count
from afteraction.session import MAIN_ROLE, ModelCall
from afteraction.tools import as_object
from afteraction.usage import Quantity, share_out, total

from afteraction_atif.records import Agent, Document, Metrics, Step
from afteraction_atif.steps import first_of

_CACHE_WRITE_KEYS = ("cache_write_tokens", "cache_creation_input_tokens", "cache_write_input_tokens")


def _stated_totals(document: Document) -> dict[Quantity, Any]:
    """Producers write zero for what they did not measure."""
    final = as_object(document.final_metrics)
    cache_writes = first_of(as_object(final.get("extra")), *(f"total_{key}" for key in _CACHE_WRITE_KEYS))
    measured = bool(count(final.get("total_prompt_tokens")) or count(final.get("total_completion_tokens")))
    return {
        "input_tokens": count(final.get("total_prompt_tokens")) if measured else None,
        "output_tokens": count(final.get("total_completion_tokens")) if measured else None,
        "cached_tokens": count(final.get("total_cached_tokens")) if measured else None,
        "cache_write_tokens": count(cache_writes) if measured else None,
    }


def _quantities(metrics: Metrics) -> dict[Quantity, Any]:
    extra = as_object(metrics.extra)
    if not (count(metrics.prompt_tokens) or count(metrics.completion_tokens)):
        return {"usd": amount(metrics.cost_usd) or None}
    return {
        "input_tokens": count(metrics.prompt_tokens),
        "output_tokens": count(metrics.completion_tokens),
        "cached_tokens": count(metrics.cached_tokens),
        "cache_write_tokens": count(first_of(extra, *_CACHE_WRITE_KEYS)),
        "usd": amount(metrics.cost_usd) or None,
        "seconds": amount(extra.get("latency_s")),
    }


class DocumentUsage:
    def __init__(self, document: Document, steps: Sequence[Step], builder: SessionBuilder, agent: str | None) -> None:
        self._builder, self._agent = builder, agent
        self._first_event = len(builder.session.events)
        self._stated = _stated_totals(document)
        self._final = as_object(document.final_metrics)
        info = document.agent if isinstance(document.agent, Agent) else Agent()
        self._is_continuation = bool(as_object(info.extra).get("continuation_index"))
        self._model, self._role = info.model_name, (info.name or "subagent") if agent else MAIN_ROLE
        self._effort = as_object(self._final.get("extra")).get("reasoning_effort")
        self._own: list[ModelCall] = []
        self._copied: list[ModelCall] = []
        self._last_metrics: Metrics | None = None
        # Some producers make a step of each parallel tool call, with the response's metrics on every one.
        in_steps = sum(count(step.metrics.prompt_tokens) or 0 for step in steps if isinstance(step.metrics, Metrics))
        self._has_repeats = in_steps > (self._stated["input_tokens"] or in_steps)

    def read_step(self, step: Step, extra: Mapping[str, Any], origin: Origin) -> None:
        metrics = step.metrics if isinstance(step.metrics, Metrics) else None
        if (step.source != "agent" or step.llm_call_count == 0) and not metrics:
            return
        effort = step.reasoning_effort or self._effort
        call = ModelCall(
            model=step.model_name or self._model,
            effort=None if effort is None else str(effort),
            role="auxiliary"
            if extra.get("auxiliary")
            else "subagent"
            if origin["agent"] != self._agent
            else self._role,
            calls=count(step.llm_call_count) or 1,
            **(_quantities(metrics) if metrics else {}),
            **origin,
        )
        if step.is_copied_context is True:
            self._copied.append(call)
        elif self._has_repeats and metrics and metrics == self._last_metrics:
            self._builder.warn("repeated_usage_skipped")
        else:
            self._own.append(call)
            self._builder.add(call)
        self._last_metrics = metrics or self._last_metrics

    def finish(self, since: int) -> None:
        """Add what the totals hold beyond the steps. They may cover every call from the event `since` on."""
        events = self._builder.session.events
        family = [event for event in events[self._first_event :] if isinstance(event, ModelCall)]
        earlier = [event for event in events[since : self._first_event] if isinstance(event, ModelCall)]
        itemised = any(call.input_tokens is not None for call in self._own)
        if itemised and self._is_continuation and not earlier:
            return  # its totals include files that are not part of this archive
        counted = [*self._copied, *(earlier + family if itemised else ())]
        rest = {
            quantity: max(0, stated - (total(counted, quantity).value or 0))
            for quantity, stated in self._stated.items()
            if stated is not None
        }
        if rest:
            family = self._replace_bare_calls(rest, family)
        # The total cost includes that of subagents.
        usd = (amount(self._final.get("total_cost_usd")) or 0) - (total(counted, "usd").value or 0)
        if not itemised:
            usd -= total(family, "usd").value or 0
        unpriced = [call for call in family if call.usd is None]
        if usd > 1e-9 and family:
            share_out(usd, unpriced or family)

    def _replace_bare_calls(self, rest: dict[Quantity, Any], family: list[ModelCall]) -> list[ModelCall]:
        """One total takes the place of the calls that have no figures of their own."""
        bare = {id(call): call for call in self._own if call.input_tokens is None and call.usd is None}
        main = self._own[-1] if self._own else ModelCall(model=self._model)
        remainder = ModelCall(
            time=main.time,
            agent=self._agent,
            model=self._model or main.model,
            effort=main.effort,
            role=self._role,
            calls=sum(call.calls for call in bare.values()),
            is_total=True,
            **rest,
        )
        events = self._builder.session.events
        events[self._first_event :] = [event for event in events[self._first_event :] if id(event) not in bare]
        family = [call for call in family if id(call) not in bare]
        if remainder.input_tokens or remainder.output_tokens:
            self._builder.add(remainder)
            family.append(remainder)
        return family
