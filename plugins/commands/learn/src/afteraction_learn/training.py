"""From labelled units to a head for the embedded judge."""

from collections.abc import Sequence

from afteraction import AfteractionError, Answer, Classifier, Decline
from afteraction.errors import describe_crash
from afteraction_embedded.fitting import Example, fit_head
from afteraction_embedded.head import Head

from afteraction_learn.cases import Case


def fit(classifier: Classifier, cases: Sequence[Case], coverage: float | None) -> Head:
    examples = []
    for case in cases:
        try:
            evidence = classifier.evidence(case.unit)
        except Exception as error:
            raise AfteractionError(f"classifier {classifier.name!r} raised {describe_crash(error)}") from None
        if not isinstance(evidence, Answer | Decline):  # no judge is ever asked about the others
            examples.append(Example(evidence, case.expected, case.group))
    return fit_head(classifier, examples, coverage=coverage)
