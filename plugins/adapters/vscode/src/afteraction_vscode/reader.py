"""The conversation and the usage in a session's debug logs."""

import functools
from collections.abc import Hashable
from typing import Any

from afteraction import Log, SessionBuilder
from afteraction.adapter import path_inside
from afteraction.builder import Origin, as_name, count, parse_time
from afteraction.files import plain_name
from afteraction.session import MAIN_ROLE, ModelCall
from afteraction.tools import as_object
from msgspec import Struct

from afteraction_vscode.children import MAIN_LOG, SUBAGENT_PREFIXES, is_subagent_log, role_of
from afteraction_vscode.records import Attributes, Entry
from afteraction_vscode.texts import arguments_of, message_text, typed_text

_READ = frozenset(("user_message", "llm_request", "agent_response", "tool_call", "child_session_ref"))
_DELEGATING_TOOLS = ("runSubagent", "searchSubagent", "search_subagent")
_MAX_DURATION = 10**12


class Span(Struct, gc=False):
    order: float
    time: float | None
    entry: Entry
    attrs: Attributes
    role: str
    agent: str | None


class VsCodeReader:
    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._seen: set[Hashable] = set()
        self._prompted = False
        builder.session.agent = "vscode-copilot"

    def read(self, log: Log) -> None:
        session = self._builder.session
        spans, session_id = self._spans(log)
        if not session_id and log.path and plain_name(log.path) == MAIN_LOG:
            session_id = log.path.absolute().parent.name
        session.id = session.id or session_id
        children = {plain_name(file): file for file in self._builder.companions if is_subagent_log(file)}
        outside = {name for name, file in children.items() if not path_inside(file.parent, file.name)}
        for name, file in children.items():
            if name not in outside:
                spans += self._spans(self._builder.open(file))[0]
        # A span is written when it ends. A prompt goes before a request that starts in the same millisecond.
        spans.sort(key=lambda span: (span.order, span.entry.type != "user_message"))
        for span in spans:
            self._report(span)
        self._check_delegation(spans, set(children) - outside, outside)

    def _spans(self, log: Log) -> tuple[list[Span], str]:
        """The entries of one file that are new, and the id of its session."""
        entries, session_id = [], ""
        for entry in log.records(Entry):
            session_id = session_id or entry.sid or ""
            if entry.type not in _READ:
                continue
            # Span ids start again when the editor does, so an id alone proves no repeat.
            identity = (entry.type, entry.name, entry.ts, entry.span_id or hash(bytes(log.raw).strip()))
            if identity in self._seen:
                self._builder.warn("duplicate_events_skipped")
            else:
                self._seen.add(identity)
                entries.append(entry)
        role, agent = MAIN_ROLE, None
        if log.path and is_subagent_log(log.path):
            role, agent = role_of(log.path, session_id), plain_name(log.path)
        spans, order = [], 0.0
        for entry in entries:
            time = parse_time(entry.ts)
            order = time or order  # an entry without a time stays behind the one before it
            spans.append(Span(order, time, entry, entry.attrs or Attributes(), role, agent))
        return spans, session_id

    def _report(self, span: Span) -> None:
        entry, origin = span.entry, Origin(time=span.time, agent=span.agent)
        if entry.type == "llm_request":
            # Where compaction took the first message away, the request still quotes it.
            if not self._prompted and not span.agent:
                self._prompt(message_text(span.attrs.user_request), span)
            self._request(span)
        elif entry.type == "tool_call":
            self._tool_call(span, origin)
        elif entry.type == "agent_response":
            text = message_text(self._builder.value(span.attrs.response)) if self._builder.keep_text else ""
            self._builder.reply(text, **origin)
        elif entry.type == "user_message" and not span.agent:
            content = span.attrs.content
            self._prompt(content if isinstance(content, str) else message_text(content), span)

    def _key(self, span: Span) -> str | None:
        """Finds a copy of this session elsewhere. Other events follow the prompt or request before them."""
        session_id, entry = self._builder.session.id, span.entry
        return f"{session_id} {entry.type} {entry.span_id} {entry.ts}" if session_id and entry.span_id else None

    def _prompt(self, message: str, span: Span) -> None:
        self._prompted = True
        anchor = str(span.entry.span_id or "prompt")
        key = self._key(span)
        self._builder.prompt(typed_text(message), anchor, time=span.time, key=key and f"{key} prompt")

    def _request(self, span: Span) -> None:
        attrs, duration, options = span.attrs, span.entry.dur, span.attrs.request_options
        model = as_name(attrs.model)
        if model is None:
            self._builder.warn("llm_requests_missing_model")
        call = ModelCall(
            time=span.time,
            agent=span.agent,
            key=self._key(span),
            model=model,
            effort=_effort_in_text(options) if isinstance(options, str) else _effort(options),
            role=span.role,
            failed=span.entry.status == "error",
            seconds=duration / 1000 if count(duration) is not None and duration < _MAX_DURATION else None,
            input_tokens=count(attrs.input_tokens),
            cached_tokens=count(attrs.cached_tokens),
            output_tokens=count(attrs.output_tokens),
            nano_aiu=count(attrs.copilot_usage_nano_aiu),
        )
        self._builder.add(call)
        if not span.agent:
            self._builder.session.model = self._builder.session.model or model
        if call.failed and attrs.error:
            self._builder.note("error", attrs.error, time=span.time, agent=span.agent)

    def _tool_call(self, span: Span, origin: Origin) -> None:
        name, ok = span.entry.name or "", span.entry.status != "error"
        arguments = arguments_of(self._builder.value(span.attrs.args)) if self._builder.keep_text else None
        call = self._builder.tool_call(name, arguments, **origin)
        self._builder.tool_result(call, span.attrs.result, ok=ok)
        if name == "task_complete":
            self._builder.completion(as_object(arguments).get("summary"), accepted=ok, **origin)

    def _check_delegation(self, spans: list[Span], children: set[str], outside: set[str]) -> None:
        """Some releases log no subagent's work, and a copy of a session may leave its children behind."""
        delegations = sum(
            span.entry.type == "tool_call" and span.entry.name in _DELEGATING_TOOLS and span.entry.status != "error"
            for span in spans
        )
        named = {str(span.attrs.child_log_file) for span in spans if span.entry.type == "child_session_ref"}
        absent = sum(name.startswith(SUBAGENT_PREFIXES) for name in (named | outside) - children)
        if missing := max(absent, delegations - len(children)):
            self._builder.usage_missing("subagent_logs_missing", missing)


def _effort(options: Any) -> str | None:
    for section in ("reasoning", "output_config"):
        if effort := as_name(as_object(as_object(options).get(section)).get("effort")):
            return effort
    return None


_effort_in_text = functools.lru_cache(64)(_effort)  # a session repeats its options in every request
