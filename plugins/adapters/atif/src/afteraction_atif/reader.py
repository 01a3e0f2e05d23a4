"""Walking ATIF documents: their steps, their subagents and their continuations."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from afteraction import Log, Session, SessionBuilder
from afteraction.adapter import path_inside
from afteraction.builder import MAX_SUBAGENT_DEPTH, Origin, parse_time
from afteraction.decoding import Json, encode_json
from afteraction.logs import Fields
from afteraction.session import Prompt
from afteraction.tools import as_object, text_of

from afteraction_atif.harbor import is_trial_result, later_steps, read_lone_result, read_trial
from afteraction_atif.harness import is_nudge, request_in
from afteraction_atif.records import Agent, Document, Reference, Step
from afteraction_atif.steps import first_of, is_committed, read_tools, results_of
from afteraction_atif.usage import DocumentUsage

_SUPPORTED_VERSION = re.compile(r"ATIF-v1\.[0-8]")
_TOO_LONG_TO_RETYPE = 200


class Place(NamedTuple):
    """Where a document lies, and whose work it records."""

    log: Log
    at: str = ""
    agent: str | None = None
    depth: int = 0
    run_start: int | None = None  # for a continuation, the index of its run's first event
    embedded: tuple[tuple[str, Document], ...] = ()  # what it and the documents around it embed, and where


class AtifReader:
    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._files_read: set[Path] = set()
        self._embedded_read: dict[str, list[Document]] = {}  # by name, within one outermost document
        self._first_document: Json = b""
        self._request: str | None = None
        self._answered = False

    def read(self, log: Log) -> None:
        if not log.path or self._files_read:
            self._read_log(Place(log))
            return
        self._files_read.add(Path(os.path.realpath(log.path)))
        self._read_log(Place(log))
        for step_file in later_steps(log.path):
            self._read_log(Place(self._builder.open(step_file)))
        read_trial(log.path, self._builder)
        session = self._builder.session
        # Real files share their `session_id`, and their trial's id too. Two trials may also take the very same steps.
        if self._first_document:
            digest = hashlib.sha256(self._first_document)
            digest.update(os.fsencode(log.path.absolute().parent.parent.name) if session.trial else b"")
            if session.trial or not session.id:
                session.id = digest.hexdigest()[:16]
            _give_keys(session, digest.hexdigest())

    def _read_log(self, place: Place) -> None:
        log, loose = place.log, list[Step]()
        for document in log.records(Document):
            if isinstance(document.steps, list):
                self._read_loose(loose, place)
                loose.clear()
                if not place.agent:
                    self._embedded_read.clear()
                self._read_document(document, place)
            elif log.position == 0 and is_trial_result(Fields(log.raw)):
                read_lone_result(log.path, self._builder)
                self._first_document = log.raw
            else:
                loose.append(log.decode(log.raw, Step))
                _check_step(loose[-1], log, "")
        self._read_loose(loose, place)

    def _read_loose(self, steps: list[Step], place: Place) -> None:
        if steps:
            self._read_steps(Document(), steps, place)

    def _read_document(self, document: Document, place: Place) -> None:
        log, at = place.log, place.at
        if place.depth > MAX_SUBAGENT_DEPTH:
            raise log.error(at, f"over the limit of {MAX_SUBAGENT_DEPTH} nested subagents or continuations")
        if document.schema_version is not None and not _SUPPORTED_VERSION.fullmatch(document.schema_version):
            raise log.error(f"{at}.schema_version", "only ATIF-v1.0 to ATIF-v1.8 are read")
        if not isinstance(document.steps, list):
            raise log.error(f"{at}.steps", "missing")
        first_with_id: dict[object, int] = {}
        for index, step in enumerate(document.steps):
            if step.step_id is not None and (first := first_with_id.setdefault(str(step.step_id), index)) != index:
                if self._builder.strict:
                    raise log.error(f"{at}.steps[{index}].step_id", f"repeats that of steps[{first}]")
                self._builder.warn("repeated_step_ids")
                if step == document.steps[first]:
                    step.is_copied_context = True  # written twice, so it counts once
            _check_step(step, log, f"{at}.steps[{index}]")

        session = self._builder.session
        if not self._first_document:
            self._first_document, session.id = log.raw, session.id or document.trajectory_id or ""
        if place.run_start is None:
            place = place._replace(run_start=len(session.events))
        if isinstance(document.agent, Agent) and not place.agent:
            session.agent = session.agent or document.agent.name
            session.model = session.model or document.agent.model_name
            self._builder.set_project(as_object(document.agent.extra).get("cwd"))
        own = enumerate(document.subagent_trajectories or ())
        embedded = (*((f"{at}.subagent_trajectories[{index}]", child) for index, child in own), *place.embedded)
        self._read_steps(document, document.steps, place._replace(embedded=embedded))
        if reference := document.continued_trajectory_ref:
            self._read_file(reference, place, missing="continuations_missing")

    def _read_steps(self, document: Document, steps: list[Step], place: Place) -> None:
        usage = DocumentUsage(document, steps, self._builder, place.agent)
        for index, step in enumerate(steps):
            extra = as_object(step.extra)
            agent = place.agent or first_of(extra, "agentId", "agent_id", "subagent_id")
            origin = Origin(time=parse_time(step.timestamp), agent=str(agent) if agent else None)
            usage.read_step(step, extra, origin)
            if step.is_copied_context is True or extra.get("auxiliary"):
                continue
            if step.source == "user" and not agent:
                self._read_user_step(step, steps[index + 1 : index + 4], origin, continued=place.depth > 0)
            elif step.source == "agent":
                self._answered = True
                if is_committed(extra):
                    self._builder.reply(step.message, **origin)
                read_tools(step, self._builder, origin)
            for result in results_of(step):
                references = result.subagent_trajectory_ref or []
                for reference in references if isinstance(references, list) else [references]:
                    self._read_subagent(reference, document, place)
        usage.finish(place.run_start or 0)

    def _read_user_step(self, step: Step, following: list[Step], origin: Origin, *, continued: bool) -> None:
        text = text_of(step.message)
        if is_nudge(text, request_known=self._request is not None):
            self._builder.note("nudge", text, **origin)
            return
        next_speaker = next((each.source for each in following if each.source != "system"), None)
        request = request_in(text, another_follows=next_speaker == "user").strip()
        # Harnesses log the task again when they restart the model, or continue in another file.
        if not request or (
            request == self._request and (continued or (len(request) > _TOO_LONG_TO_RETYPE and not self._answered))
        ):
            return
        self._request, self._answered = request, False
        event_id = first_of(as_object(step.extra), "eventId", "event_id", "id")
        anchor = "atif-step" if step.step_id is None else f"atif-step-{step.step_id}"
        self._builder.prompt(
            request, str(event_id) if event_id and isinstance(event_id, str | int) else anchor, **origin
        )

    def _read_subagent(self, reference: Reference, parent: Document, place: Place) -> None:
        name = reference.trajectory_id or reference.session_id or "subagent"
        by_session = (parent.schema_version or "ATIF-v1.7") < "ATIF-v1.7"
        for at, child in place.embedded:
            if name in (child.trajectory_id, by_session and child.session_id):
                if child not in (read := self._embedded_read.setdefault(name, [])):
                    read.append(child)
                    self._read_document(child, Place(place.log, at, name, place.depth + 1, embedded=place.embedded))
                return
        self._read_file(
            reference.trajectory_path or "", Place(place.log, "", name, place.depth), missing="subagent_logs_missing"
        )

    def _read_file(self, reference: str, place: Place, *, missing: str) -> None:
        path = place.log.path and path_inside(place.log.path.parent, reference)
        if not path:
            self._builder.usage_missing(missing)
        elif path not in self._files_read:
            self._files_read.add(path)
            self._read_log(place._replace(log=self._builder.open(path), at="", depth=place.depth + 1, embedded=()))


def _give_keys(session: Session, document_digest: str) -> None:
    """Steps have no ids of their own, so a copy of an archive is told by its first document, outcome and usage."""
    calls = [(call.time, call.input_tokens, call.output_tokens) for call in session.model_calls]
    if not any(map(any, calls)):
        return  # nothing tells it from another run that went the same way
    outcome = session.trial and (session.trial.task, session.trial.reward, session.started)
    digest = hashlib.sha256(encode_json([document_digest, session.agent, session.model, outcome, calls])).hexdigest()
    session.events[0].key = digest
    for event in session.events:
        if isinstance(event, Prompt):
            event.key = f"{digest}:{event.anchor}"


def _check_step(step: Step, log: Log, at: str) -> None:
    if step.source != "user":
        return
    if step.message is None:
        raise log.error(f"{at}.message", "missing")
    for index, block in enumerate(step.message if isinstance(step.message, list) else ()):
        if not isinstance(block, str | dict):
            raise log.error(f"{at}.message[{index}]", "expected a content block")
        if isinstance(block, dict) and block.get("type") == "text" and not isinstance(block.get("text"), str):
            raise log.error(f"{at}.message[{index}].text", "missing")
