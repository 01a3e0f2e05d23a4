"""Reading and classifying what the store lacks."""

from collections.abc import Sequence

import attrs
from afteraction import Classifier, Result
from afteraction.analysis import analyse
from afteraction.batch import for_each
from afteraction.cli.budgeted import BudgetedRun
from afteraction.cli.output import progress, warn
from afteraction_task_cost.attribution import summarise

from afteraction_report.inventory import Fresh, Inventory, Read
from afteraction_report.judges import OneTask, Remembering
from afteraction_report.store import Recipe, Store


class Gathering:
    def __init__(self, judging: BudgetedRun, store: Store, classifiers: Sequence[Classifier], recipe: Recipe) -> None:
        self.logs_read = 0
        self._store, self._recipe = store, recipe
        self._segmenter = next((each for each in classifiers if each.opens_task), None)
        judge = judging.request.judge
        self._memory = Remembering(judge, store) if judge else None
        self._request = attrs.evolve(judging.request, judge=self._memory)
        self._trial_request = attrs.evolve(judging.request, judge=OneTask(self._memory) if self._memory else None)

    @property
    def answers_reused(self) -> int:
        return self._memory.reused if self._memory else 0

    async def complete(self, inventory: Inventory, read: Read, *, at_once: int) -> None:
        """Once the judge has stopped this goes on without it, so that the costs are whole."""
        with progress("Reading and classifying", inventory.due) as advance:

            def deliver(fresh: Fresh, result: Result | None) -> None:
                self._save(fresh, result)
                if fresh.entry.record:
                    assert fresh.reading.archive
                    inventory.include(fresh.path, fresh.entry.record, str(fresh.reading.archive.path))
                advance()

            await for_each(inventory.read(read), self._classify, deliver, at_once=at_once)

    async def _classify(self, fresh: Fresh) -> Result | None:
        session = fresh.reading.session
        if not (session and fresh.to_classify):
            return None
        return await analyse(fresh.reading, self._trial_request if session.trial else self._request)

    def _save(self, fresh: Fresh, result: Result | None) -> None:
        if self._memory and self._memory.store_error:
            raise self._memory.store_error
        session, entry = fresh.reading.session, fresh.entry
        self.logs_read += session is not None
        if session and result:
            warn(*result.notices or ())
            entry.record = summarise(session, result.classifications, self._openers(result))
            entry.record.judge = self._memory.name if self._memory else None
            entry.recipe = self._recipe
        self._store.save_entry(fresh.path, entry, fresh.replaces)

    def _openers(self, result: Result) -> list[int]:
        if not (self._segmenter and self._segmenter.opens_task):
            return []
        name, (label, value) = self._segmenter.name, self._segmenter.opens_task
        return [
            row.ordinal for row in result.classifications if row.classifier == name and row.labels.get(label) == value
        ]
