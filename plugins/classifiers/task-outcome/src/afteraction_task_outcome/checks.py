"""Which of a task's commands were tests, builds or linters."""

import re
from collections.abc import Sequence

from afteraction import Turn
from afteraction.session import ToolCall

_CHECK = re.compile(
    r"\b(?:pytest|unittest|tox|jest|vitest|rspec|phpunit|ctest|mypy|tsc|eslint|ruff check|make"
    r"|(?:go|cargo|dotnet|mvn|gradlew?|npm|pnpm|yarn|bun) (?:run )?(?:test|build|check|vet|lint|verify))\b"
)


def last_checks(turns: Sequence[Turn]) -> list[ToolCall]:
    calls = [call for turn in turns for call in turn.of(ToolCall) if call.output or call.exit_code is not None]
    return [call for call in calls if _CHECK.search(call.command)][-3:]
