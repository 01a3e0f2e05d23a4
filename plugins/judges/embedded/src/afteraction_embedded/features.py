"""Views of evidence as numbers. A head lists the features that it reads, so the judge knows no field by name.

Matrix products use `einsum`, because `@` wakes BLAS threads that spin and take the encoder's cores.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from itertools import combinations

import numpy as np
from afteraction import Evidence
from numpy.typing import NDArray

from afteraction_embedded.encoder import Encoder
from afteraction_embedded.head import Feature, Label, Signals
from afteraction_embedded.pieces import WIDTH, Vector

BUCKETS = 2048
_MOST_TEXTS = 32  # of a list, from its end
_MOST_PIECES = 256  # of a text, for its gist

Value = str | float | Sequence[str]
Ids = NDArray[np.int64]


def _texts(value: Value) -> list[str]:
    if isinstance(value, int | float):
        return []
    return [text for text in ([value] if isinstance(value, str) else value[-_MOST_TEXTS:]) if text]


def _amount(value: Value) -> float:
    return max(-1e30, min(value, 1e30)) if isinstance(value, int | float) and value == value else 0


def _unit(vector: Vector) -> Vector:
    return vector / np.float32(math.sqrt(vector @ vector) or 1)


def _rarity(ids: Ids) -> Vector:
    # The vocabulary is in order of frequency.
    return np.square(np.log1p(ids / 50), dtype=np.float32)


def _all_pieces(encoder: Encoder, value: Value) -> Ids:
    return np.concatenate([np.zeros(0, np.int64), *map(encoder.split, _texts(value))])


def _summary(scores: Sequence[float]) -> list[float]:
    return [scores[-1], max(scores), sum(scores) / len(scores)] if scores else [0, 0, 0]


def _meaning(encoder: Encoder, value: Value) -> Vector:
    """What the encoder makes of it."""
    vectors = [encoder.meaning(text) for text in _texts(value) or [""]]
    return sum(vectors[1:], vectors[0]) / np.float32(len(vectors))


def _topic(encoder: Encoder, value: Value, brief: bool = True) -> Vector:
    """What its last text is about, going by its keywords."""
    return _unit(encoder.topic(["", *_texts(value)][-1], brief))


def _gist(encoder: Encoder, value: Value) -> Vector:
    """The mean of its pieces' fixed vectors, which is alike across languages."""
    ids = _all_pieces(encoder, value)[:_MOST_PIECES]
    return _unit(np.einsum("i,ij->j", np.sqrt(_rarity(ids)), encoder.pieces.vectors(ids)))


def _words(encoder: Encoder, value: Value) -> Vector:
    """Which pieces and pairs of pieces occur in it, hashed."""
    ids = _all_pieces(encoder, value)
    hashes = np.unique(np.concatenate([ids, (ids[:-1] + 1) * 131_071 + ids[1:]]) % 2**31) * 2_654_435_761 >> 16
    signs = 1 - 2 * (hashes // BUCKETS & 1)
    return _unit(np.bincount(hashes % BUCKETS, signs, BUCKETS).astype(np.float32))


def _size(encoder: Encoder, value: Value) -> list[float]:
    texts = _texts(value)
    length = sum(len(encoder.split(text)) for text in texts)
    return [bool(texts), math.log1p(len(texts)), math.log1p(min(length, 400))]


def _number(encoder: Encoder, value: Value) -> list[float]:
    amount = _amount(value)
    return [amount != 0, math.copysign(math.log1p(abs(amount)), amount)]


def _share(ids: Ids, others: Ids) -> float:
    """How much of `ids`, weighed by rarity, is among `others`."""
    distinct, found = set(ids.tolist()), set(others.tolist())
    return math.sqrt(_mass(distinct & found) / (_mass(distinct) + 20))  # a short text says little either way


def _mass(ids: set[int]) -> float:
    return float(_rarity(np.fromiter(ids, np.int64)).sum())


def _overlap(encoder: Encoder, value: Value, others: Value) -> list[float]:
    """How much of it is in each of the other texts."""
    ids = _all_pieces(encoder, value)
    return _summary([_share(ids, encoder.split(text)) for text in _texts(others)])


def _continuity(encoder: Encoder, prompt: Value, reply: Value, prompts: Value, last_reply: Value) -> list[float]:
    """Whether an exchange is about the same thing as those before it. Replies name what terse prompts leave unsaid."""
    asked, asked_before = (_topic(encoder, each, brief=False) for each in (prompt, prompts))
    answered, answered_before = (_topic(encoder, each) for each in (reply, last_reply))
    own, theirs = _all_pieces(encoder, prompt), _all_pieces(encoder, reply)
    both, earlier = np.concatenate([own, theirs]), _all_pieces(encoder, [*_texts(prompts), *_texts(last_reply)])
    # What both sides speak of now, and nobody did before, is a new subject.
    fresh = set(own.tolist()).intersection(theirs.tolist()).difference(earlier.tolist())
    return [
        float(_unit(asked + answered) @ _unit(asked_before + answered_before)),
        float(asked @ answered),
        float(asked_before @ answered_before),
        _share(both, earlier),
        math.log1p(_mass(fresh)),
    ]


def _likeness(encoder: Encoder, value: Value, others: Value) -> list[float]:
    """How near its meaning is to that of each of the other texts."""
    own = _unit(_meaning(encoder, value)[:WIDTH])
    return _summary([float(own @ _unit(encoder.meaning(text)[:WIDTH])) for text in _texts(others)])


VIEWS: dict[str, Callable[..., Vector | list[float]]] = {
    "meaning": _meaning,
    "topic": _topic,
    "gist": _gist,
    "words": _words,
    "size": _size,
    "number": _number,
    "overlap": _overlap,
    "continuity": _continuity,
    "likeness": _likeness,
}
# The views that run the encoder, and for each of their fields whether it reads only keywords.
_BRIEF = {"meaning": [False], "topic": [True], "likeness": [False, False], "continuity": [False, True, False, True]}


def start_encoding(encoder: Encoder, features: Sequence[Feature], evidence: Evidence) -> list[Future[Vector]]:
    """Set the encoder to work on the texts for which `measure` would wait."""
    fields = (pair for each in features for pair in zip(each.fields, _BRIEF.get(each.view, ()), strict=False))
    return [encoder.start(text, brief) for field, brief in fields for text in _texts(evidence.get(field, "")) or [""]]


def measure(encoder: Encoder, feature: Feature, evidence: Evidence) -> Vector:
    """A field that is absent counts as empty."""
    values = (evidence.get(field, "") for field in feature.fields)
    return np.asarray(VIEWS[feature.view](encoder, *values), np.float32)


def signalled(signals: Signals, labels: Sequence[Label], evidence: Evidence) -> list[float]:
    """What the evidence's numbers add to the score of each value of each label."""
    return [
        sum(_amount(evidence.get(field, 0)) * adds.get(value, 0) for field, adds in signals.get(label.name, {}).items())
        for label in labels
        for value in label.values
    ]


def usual_features(all_evidence: Iterable[Evidence]) -> list[Feature]:
    """Features for a classifier that nothing is known about: every field that varies, in every way that suits it."""
    seen: dict[str, list[Value]] = {}
    count = 0
    for evidence in all_evidence:
        count += 1
        for field, value in evidence.items():
            seen.setdefault(field, []).append(value)
    features, single_texts = [], []
    for field, values in sorted(seen.items()):
        if len(values) == count and all(value == values[0] for value in values):
            continue
        if all(isinstance(value, int | float) for value in values):
            features.append(Feature("number", (field,)))
            continue
        is_single = all(isinstance(value, str) for value in values)
        features += [Feature(view, (field,)) for view in ("meaning" if is_single else "gist", "words", "size")]
        single_texts += [field] if is_single else []
    return features + [Feature("overlap", pair) for pair in combinations(single_texts[:4], 2)]
