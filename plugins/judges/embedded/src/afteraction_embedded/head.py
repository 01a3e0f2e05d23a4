"""A head is what the judge knows of one classifier: a linear model over features, and its file.

The file is a line of JSON, the weights as little-endian float32, and a CRC-32 of both. Reading it needs no numpy.
"""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import Literal

import attrs
from afteraction import AfteractionError, Classifier
from afteraction.decoding import InvalidJson, WrongShape, decode_json, encode_json
from afteraction.files import read_bytes, read_json, write_atomically
from afteraction.judging import Agreement

from afteraction_embedded.folders import HEAD_SUFFIX, SIGNALS_SUFFIX, own_heads

FORMAT = 1
# By label, number in the evidence and value: what one unit of the number adds to the value's log-odds.
Signals = dict[str, dict[str, dict[str, float]]]


@attrs.frozen
class Feature:
    view: str  # a key of `features.VIEWS`
    fields: tuple[str, ...]
    weight: float = 1.0  # how freely fitting may use it


@attrs.frozen(kw_only=True)
class Label:
    name: str
    values: tuple[str, ...]  # those that occurred in training
    leaning: tuple[float, ...]  # added to log-probabilities when choosing, so that rare values get their share
    tested: bool = True  # False if only background examples had it, so that its probabilities are not calibrated
    refines: str | None = None  # another label that this one's value settles, as a taxonomy's second level does
    parents: tuple[int, ...] = ()  # for each value, the place of that label's


@attrs.frozen(kw_only=True)
class Head:
    format: int = FORMAT
    classifier: str
    classifier_version: int
    encoder: str
    features: tuple[Feature, ...]
    labels: tuple[Label, ...]
    least_sureness: tuple[float, ...]  # below this an answer is unsure, for each value of the leading label
    agreement: tuple[Agreement, ...]
    # A row for each number of each feature and a last one of biases; a column for each value of each label.
    weights: bytes = attrs.field(default=b"", repr=False)

    def fits(self, classifier: Classifier) -> bool:
        """Whether everything that it can answer is in the classifier's schema."""
        return {label.name for label in self.labels} == classifier.labels.keys() and all(
            set(label.values) <= set(classifier.labels[label.name]) for label in self.labels
        )


def save_head(head: Head, folder: Path | None = None) -> Path:
    """Write the head where the judge looks for it, or in `folder`."""
    path = (folder or own_heads()) / f"{head.classifier}{HEAD_SUFFIX}"
    content = encode_json(attrs.evolve(head, weights=b"")) + b"\n" + head.weights
    write_atomically(path, content + _checksum(content))
    return path


def load_head(path: Path) -> Head:
    try:
        content = read_bytes(path)
        description, _, weights = content[:-4].partition(b"\n")
        if decode_json(description, dict).get("format") != FORMAT:
            raise AfteractionError("its format is not one that this release reads")
        if content[-4:] == _checksum(content[:-4]):
            return attrs.evolve(decode_json(description, Head), weights=weights)
    except (InvalidJson, WrongShape):
        pass
    except AfteractionError as error:
        raise AfteractionError(f"{path.name}: {error}") from None
    raise AfteractionError(f"{path.name} is damaged; train it again or delete it")


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")


@attrs.frozen
class _SignalsFile:
    format: Literal[1]
    signals: Signals


def load_signals(folder: Path, classifier: str) -> Signals:
    """Weights for numbers that the training data lacks, such as a failed test. Most heads have none beside them."""
    path = folder / f"{classifier}{SIGNALS_SUFFIX}"
    signals: Signals = read_json(path, _SignalsFile).signals if path.exists() else {}
    return signals
