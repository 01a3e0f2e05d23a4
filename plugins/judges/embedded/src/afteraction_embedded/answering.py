"""Answering one question with a head."""

import numpy as np
from afteraction import Answer, Decline, JudgeError, Question

from afteraction_embedded.deciding import columns, decide
from afteraction_embedded.encoder import shipped_encoder
from afteraction_embedded.features import measure, number
from afteraction_embedded.head import Head, Signals

_DIGITS = 4


def answer(head: Head, signals: Signals, question: Question) -> Answer | Decline:
    classifier, encoder = question.classifier, shipped_encoder()
    inputs = np.concatenate([*(measure(encoder, each, question.evidence) for each in head.features), np.ones(1, "f4")])
    if len(head.weights) != inputs.nbytes * sum(len(label.values) for label in head.labels):
        raise JudgeError(f"the head for {head.classifier} is damaged; train it again or delete it", retryable=False)
    scores = (inputs @ np.frombuffer(head.weights, "<f4").reshape(len(inputs), -1)).astype(float)
    for label, own in columns(head.labels):
        for field, shifts in signals.get(label.name, {}).items():
            amount = number(question.evidence.get(field, 0))
            scores[own] += [amount * shifts.get(value, 0) for value in label.values]

    decisions = decide(head.labels, scores[None])
    labels = {label.name: label.values[decisions.choices[label.name][0]] for label in head.labels}
    confidence = round(float(decisions.confidence[0]), _DIGITS)
    probabilities = {
        label.name: dict.fromkeys(classifier.labels[label.name], 0.0)
        | dict(zip(label.values, decisions.probabilities[label.name][0].round(_DIGITS).tolist(), strict=True))
        for label in head.labels
    }
    if decisions.sureness[0] < head.least_sureness:
        if not classifier.when_unsure:
            return Decline("low_confidence")
        labels |= classifier.when_unsure
        confidence = min(probabilities[label][value] for label, value in classifier.when_unsure.items())
    # An estimate named `p_` and a value is that value's probability.
    estimates = {f"p_{value}": share for shares in probabilities.values() for value, share in shares.items()}
    metrics = {name: estimates[name] for name in classifier.estimates if name in estimates}
    return Answer(labels, {"confidence": confidence, **metrics}, probabilities)
