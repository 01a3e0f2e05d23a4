"""GitHub's runtime, started with nothing of the user's but the sign-in."""

import asyncio
import contextlib
import logging
import os
import tempfile
import uuid

from afteraction import Answer, JudgeError, Model, Question, TokenUsage
from afteraction.chat import cut_off, instructions_for, parse_answer, refusal, render_evidence
from copilot import CopilotClient, CopilotSession
from copilot.session_events import AssistantMessageData, AssistantUsageData, SessionEvent

from afteraction_copilot_judge.gate import Gate

NO_RUNTIME = "cannot start the Copilot runtime; allow its download from github.com, or check COPILOT_CLI_PATH"
NOT_SIGNED_IN = "not signed in to GitHub; run `gh auth login`, or set COPILOT_GITHUB_TOKEN to a valid token"
_NOT_INHERITED = ("OTEL_", "COPILOT_OTEL_", "COPILOT_PROVIDER_")

# The SDK logs a traceback for each error that it raises, and for each event that is newer than it is.
# Both can quote the evidence.
logging.getLogger("copilot").addHandler(logging.NullHandler())
logging.getLogger("asyncio").addFilter(lambda record: "in callback CopilotClient." not in str(record.msg))


class Runtime:
    def __init__(self) -> None:
        # Sessions are logged under this folder, and so never where the user's own are looked for.
        self._home = tempfile.TemporaryDirectory(prefix="afteraction-copilot-", ignore_cleanup_errors=True)
        self._gate = Gate()
        self._discarding: set[asyncio.Task[None]] = set()
        try:
            self._client = CopilotClient(
                mode="empty",
                base_directory=self._home.name,
                working_directory=self._home.name,
                # Those would export the judge's calls as the user's telemetry, or send them to another provider.
                env={key: os.environ[key] for key in os.environ if not key.startswith(_NOT_INHERITED)},
                request_handler=self._gate,
                log_level="none",
            )
        except (RuntimeError, OSError):
            self._home.cleanup()
            raise JudgeError(NO_RUNTIME, kind="model_policy", retryable=False, fatal=True) from None

    async def _start(self) -> None:
        try:
            await self._client.start()
        except Exception:
            raise JudgeError(NO_RUNTIME, retryable=False, fatal=True) from None

    async def models(self) -> list[Model]:
        await self._start()
        if not (await self._client.get_auth_status()).isAuthenticated:
            raise JudgeError(NOT_SIGNED_IN, retryable=False, fatal=True)
        try:
            listed = await self._client.list_models()
        except Exception:  # the SDK has no narrower public type
            raise self._gate.failures.pop(None, JudgeError("Copilot gave no catalog for this account")) from None
        enabled = [model for model in listed if model.policy is None or model.policy.state == "enabled"]
        # `auto` would let the service choose, past allowed_models and the requirements.
        return [Model(each.id, tuple(each.supported_reasoning_efforts or ())) for each in enabled if each.id != "auto"]

    async def answer(self, question: Question) -> Answer:
        await self._start()
        session_id, calls = str(uuid.uuid4()), list[AssistantUsageData]()

        def note(event: SessionEvent) -> None:
            if isinstance(event.data, AssistantUsageData):
                calls.append(event.data)

        session = reply = None
        self._gate.unspent.add(session_id)
        try:
            with contextlib.suppress(Exception):  # the gate and the usage say what went wrong, in safe words
                session = await self._open(session_id, question)
                session.on(note)
                evidence = render_evidence(question.evidence)
                reply = await session.send_and_wait(evidence, response_schema=question.classifier.schema)
        finally:
            self._gate.unspent.discard(session_id)
            failure = self._gate.failures.pop(session_id, None)
            if session:  # in the background, so that a cancellation does not wait for it
                task = asyncio.create_task(self._discard(session))
                self._discarding.add(task)
                task.add_done_callback(self._discarding.discard)
        if failure or not calls:
            raise failure or JudgeError("the Copilot runtime gave no answer", retryable=True)
        call = calls[0]
        usage = TokenUsage(
            input_tokens=call.input_tokens, output_tokens=call.output_tokens, cached_input_tokens=call.cache_read_tokens
        )
        if call.content_filter_triggered:
            raise refusal(usage)
        if call.finish_reason == "length":
            raise cut_off(usage)
        text = reply.data.content if reply and isinstance(reply.data, AssistantMessageData) else ""
        return parse_answer(text, question.classifier, usage)

    async def _open(self, session_id: str, question: Question) -> CopilotSession:
        return await self._client.create_session(
            session_id=session_id,
            model=question.model,
            reasoning_effort=question.reasoning_effort,  # type: ignore[arg-type]  # checked against the catalog
            system_message={"mode": "replace", "content": instructions_for(question.classifier)},
            available_tools=[],
            streaming=False,
            infinite_sessions={"enabled": False},
            capi={"enable_web_socket_responses": False},  # a WebSocket would go round the gate
        )

    async def _discard(self, session: CopilotSession) -> None:
        with contextlib.suppress(Exception):  # whatever is left goes with the folder
            await session.abort()
            await self._client.delete_session(session.session_id)

    async def close(self) -> None:
        try:
            async with asyncio.timeout(5):
                await asyncio.gather(*self._discarding)
                await self._client.stop()
        except Exception:
            await self._client.force_stop()
        finally:
            await self._gate.close()
            self._home.cleanup()
