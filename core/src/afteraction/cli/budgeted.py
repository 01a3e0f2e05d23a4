"""What the commands that judge many archives have in common: one budget, and dry runs."""

import attrs

from afteraction.analysis import Request
from afteraction.cli.options import Budget
from afteraction.cli.output import print_json_line, say
from afteraction.spending import DryRunJudge


class BudgetedRun:
    """`request` is the one given, with its judge held to the budget."""

    def __init__(self, request: Request, budget: Budget) -> None:
        judge = request.judge
        self._dry = DryRunJudge(judge, request.model) if judge and budget.dry_run else None
        self._shared = budget.share(judge, request.max_concurrent_requests) if judge else None
        self.request = attrs.evolve(request, judge=self._dry or self._shared)

    def expect(self, archives: int) -> None:
        if self._shared:
            self._shared.drains = archives == 1

    @property
    def stopped(self) -> str | None:
        """Why nothing more is being sent."""
        return self._shared.stopped if self._shared else None

    @property
    def calls(self) -> int:
        return self._shared.calls if self._shared else 0

    def print_dry_run(self, archives: int) -> None:
        spent = {key: getattr(self._dry, key, 0) for key in ("calls", "input_tokens", "output_tokens")}
        print_json_line({"dry_run": True, "archives": archives, **spent})
        say("Nothing was sent. Calls are an upper bound, as if every turn opened a task; tokens are estimates.")

    async def close(self) -> None:
        if self._shared:
            await self._shared.close()
