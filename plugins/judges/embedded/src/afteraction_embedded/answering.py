"""Answering one question with a head."""

import asyncio

import numpy as np
from afteraction import Answer, Decline, Question

from afteraction_embedded.deciding import decide
from afteraction_embedded.encoder import shipped_encoder
from afteraction_embedded.features import measure, signalled, start_encoding
from afteraction_embedded.head import Head, Signals

_DIGITS = 4


async def answer(head: Head, signals: Signals, question: Question) -> Answer | Decline:
    classifier, encoder = question.classifier, shipped_encoder(head.encoder)
    for encoding in reversed(start_encoding(encoder, head.features, question.evidence)):  # the last is ready last
        if not encoding.done():
            await asyncio.shield(asyncio.wrap_future(encoding))
    inputs = np.concatenate([*(measure(encoder, each, question.evidence) for each in head.features), np.ones(1, "f4")])
    scores = np.einsum("i,ij->j", inputs, np.frombuffer(head.weights, "<f4").reshape(len(inputs), -1)).astype(float)
    if signals:
        scores += signalled(signals, head.labels, question.evidence)

    decisions = decide(head.labels, scores[None])
    labels = {label.name: label.values[decisions.choices[label.name][0]] for label in head.labels}
    confidence = round(float(decisions.confidence[0]), _DIGITS)
    probabilities = {
        label.name: dict.fromkeys(classifier.labels[label.name], 0.0)
        | dict(zip(label.values, decisions.probabilities[label.name][0].round(_DIGITS).tolist(), strict=True))
        for label in head.labels
    }
    if not decisions.sure(head.least_sureness)[0]:
        if not classifier.when_unsure:
            return Decline("low_confidence")
        labels |= classifier.when_unsure
        confidence = min(probabilities[label][value] for label, value in classifier.when_unsure.items())
    # An estimate named `p_` and a value is that value's probability.
    estimates = {f"p_{value}": share for shares in probabilities.values() for value, share in shares.items()}
    metrics = {name: estimates[name] for name in classifier.estimates if name in estimates}
    return Answer(labels, {"confidence": confidence, **metrics}, probabilities)
