"""Continuing from a previous result."""

from collections import Counter
from collections.abc import Sequence

from afteraction.classifier import Classifier
from afteraction.errors import AfteractionError
from afteraction.planning import plan
from afteraction.plugins import Plugins
from afteraction.results import Judgment, Result, Row
from afteraction.scheduler import Scheduler
from afteraction.units import Turn, Unit


def _key(row: Row) -> tuple[str, str, int]:
    return row.classifier, row.unit_id, row.last_member_ordinal or row.ordinal


class Retry:
    """The rows of a previous result, and which of them are asked again."""

    def __init__(self, previous: Result, plugins: Plugins, selected: Sequence[Classifier], *, boundaries: bool) -> None:
        self._previous, self._boundaries = previous, boundaries
        self._rows = {_key(row): row for row in previous.classifications}
        self._selected = {classifier.name for classifier in selected}
        names = dict.fromkeys(row.classifier for row in previous.classifications)
        self.classifiers = plan(plugins, [name for name in names if name in plugins.offers("classifier")])
        self._installed = {classifier.name: classifier for classifier in self.classifiers}

    async def check(self, fingerprint: str, turns: Sequence[Turn]) -> None:
        if not self._previous.validation.valid:
            raise AfteractionError("previousResult: it failed validation, so there is nothing to retry")
        if self._previous.trajectory_fingerprint != fingerprint:
            raise AfteractionError("previousResult.trajectoryFingerprint: the archive or its adapter has changed")
        for index, row in enumerate(self._previous.classifications):
            if problem := self._problem(row):
                raise AfteractionError(f"previousResult.classifications[{index}]{problem}")

        # Laying the judgments out again must give the same rows: none missing, added or moved.
        async def replay(classifier: Classifier, unit: Unit) -> Judgment:
            return self._row(classifier, unit) or Judgment(status="abandoned")

        expected = self.with_other_rows(await Scheduler(turns, self.classifiers, replay).run())
        for row in expected:
            if self._rows.get(_key(row)) != row:
                raise AfteractionError(f"previousResult: the {row.classifier} row of {row.unit_id} is missing or moved")
        if extra := Counter(map(_key, self._previous.classifications)) - Counter(set(map(_key, expected))):
            raise AfteractionError(f"previousResult: {extra.total()} of its rows repeat or belong to no unit")

    def _problem(self, row: Row) -> str | None:
        classifier = self._installed.get(row.classifier)
        if classifier is None:
            return None
        if row.classifier_version != classifier.version:
            return f".classifierVersion: {classifier.name} has changed since; start a fresh analysis"
        if classifier.opens_task and row.status == "success":
            label = classifier.opens_task[0]
            if label not in row.labels or row.labels[label] not in classifier.labels.get(label, [row.labels[label]]):
                return f".labels.{label}: not a boundary"
        return None

    def _row(self, classifier: Classifier, unit: Unit) -> Row | None:
        return self._rows.get((classifier.name, unit.id, unit.last))

    def kept(self, classifier: Classifier, unit: Unit) -> Judgment | None:
        """The previous judgment, unless it is to be asked again. A task that has changed has none."""
        row = self._row(classifier, unit)
        if row is None or (self._boundaries and row.unresolved_boundaries != unit.unresolved_boundaries):
            return None
        wanted = self._boundaries if classifier.opens_task else classifier.name in self._selected
        return None if row.unfinished and wanted else row

    def with_other_rows(self, rows: list[Row]) -> list[Row]:
        """`rows`, and those of classifiers that are no longer installed, in the previous order."""
        order = {key: index for index, key in enumerate(self._rows)}
        others = [row for row in self._previous.classifications if row.classifier not in self._installed]
        if any(_key(row) not in order for row in rows):  # the tasks have changed
            return [*rows, *others]
        return sorted([*rows, *others], key=lambda row: order.get(_key(row), len(order)))
