"""One `claude --print` for each question, with nothing of the user's but the sign-in."""

import asyncio
import contextlib
import hashlib
import os
import re
import shutil
import tempfile
from asyncio.subprocess import DEVNULL, PIPE, Process
from pathlib import Path
from types import MappingProxyType

from afteraction import Answer, Judge, JudgeError, Question
from afteraction.chat import instructions_for, parse_answer, render_evidence
from afteraction.decoding import encode_json

EFFORTS = (None, "low", "medium", "high", "xhigh")
FLAGS = (
    *("--print", "--verbose", "--output-format=stream-json", "--include-partial-messages", "--max-turns=1"),
    *("--tools=", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
    # The user's settings may hold the way to sign in. Safe mode leaves out their hooks, plugins and CLAUDE.md.
    *("--safe-mode", "--setting-sources=user", "--settings=settings.json", "--system-prompt-file=instructions.txt"),
)
SWITCHES = {
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_ENABLE_TELEMETRY": "0",
}
MAX_LINE_BYTES = 16 * 2**20


class ClaudeCodeJudge(Judge):
    name = "claude-code"
    preferences = MappingProxyType({"*": ("haiku", "sonnet"), "task_outcome": ("sonnet", "haiku")})

    @property
    def identity(self) -> str:
        endpoint = os.fsencode(os.environ.get("ANTHROPIC_BASE_URL", ""))
        return f"{self.name} {hashlib.sha256(endpoint).hexdigest()[:16]}"

    async def models(self) -> None:
        """The CLI has no catalog. It takes an alias or a model's full name."""
        _program()

    async def answer(self, question: Question) -> Answer:
        from afteraction_claude_code_judge.stream import read_reply

        command = [_program(), *FLAGS, *_model_flags(question)]
        # Claude Code would send the file that an `@path` names. In JSON the escape means the same.
        prompt = render_evidence(question.evidence).replace("@", "\\u0040")
        with tempfile.TemporaryDirectory(prefix="afteraction-claude-", ignore_cleanup_errors=True) as folder:
            _write_settings(Path(folder), question)
            try:
                process = await asyncio.create_subprocess_exec(
                    *command, cwd=folder, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=MAX_LINE_BYTES
                )
            except OSError as error:
                raise JudgeError(f"cannot run {command[0]}: {error.strerror}", retryable=False, fatal=True) from None
            assert process.stdin and process.stdout
            try:
                process.stdin.write(prompt.encode())
                process.stdin.close()
                text, usage = await read_reply(process.stdout)
            finally:
                await _end(process)
        return parse_answer(text, question.classifier, usage)


def _program() -> str:
    found = shutil.which("claude")
    if not found:
        raise JudgeError("`claude` is not on the PATH; install Claude Code and sign in", retryable=False, fatal=True)
    return str(Path(found).absolute())


def _model_flags(question: Question) -> list[str]:
    effort = question.reasoning_effort
    # On Windows `claude` may be a batch file, whose arguments pass through a shell.
    if not re.fullmatch(r"[\w.:/@\[\]-]+", question.model):
        raise JudgeError(f"{question.model!r} is not a model's name", kind="eval_judge_unusable")
    if effort not in EFFORTS:
        raise JudgeError(f"Claude Code does not take the reasoning effort {effort!r}", kind="eval_judge_unusable")
    return [f"--model={question.model}", *([f"--effort={effort}"] if effort else [])]


def _write_settings(folder: Path, question: Question) -> None:
    # `--json-schema` would add a tool and further turns, so the API is asked for the format directly.
    body = {"output_config": {"format": {"type": "json_schema", "schema": question.classifier.schema}}}
    # As settings, since the user's own `env` setting would override the environment.
    settings = {
        "env": SWITCHES | {"CLAUDE_CODE_EXTRA_BODY": encode_json(body).decode()},
        "disableAllHooks": True,
        "fallbackModel": [],
    }
    (folder / "settings.json").write_bytes(encode_json(settings))
    (folder / "instructions.txt").write_text(instructions_for(question.classifier), encoding="utf-8")


async def _end(process: Process) -> None:
    try:
        with contextlib.suppress(ProcessLookupError, TimeoutError):
            process.terminate()  # gently first, as it may be saving a renewed sign-in
            await asyncio.wait_for(process.communicate(), 2)
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
