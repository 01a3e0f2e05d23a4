"""Word pieces: how a text is split into them, and the fixed vector of each."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from afteraction_embedded.prose import prose

Vector = NDArray[np.float32]

WIDTH = 384
START, END = 1, 2
# The encoder's cost grows with its window. People state their wish at the start of a long text or at its end.
WINDOW_HEAD, WINDOW_TAIL = 40, 14
KEYWORDS = 10  # enough to tell the topic of a reply, at a third of the cost of its window
# A row of the table: four bits for each dimension, the size of one step, and the few numbers too large for that.
PEAKS = 6
ROW = np.dtype([("codes", "u1", WIDTH // 2), ("step", "<f4"), ("peak_places", "<u2", PEAKS), ("peaks", "<f2", PEAKS)])
MIDDLE_CODE = 7.5


def window(ids: Sequence[int]) -> tuple[int, ...]:
    """The pieces that the encoder reads."""
    if len(ids) > WINDOW_HEAD + WINDOW_TAIL:
        ids = [*ids[:WINDOW_HEAD], *ids[-WINDOW_TAIL:]]
    return (START, *ids, END)


class Pieces:
    def __init__(self, folder: Path) -> None:
        self._splitter = SentencePieceProcessor(model_proto=(folder / "vocabulary.model").read_bytes())
        self._table = np.asarray(np.load(folder / "pieces.npy", mmap_mode="r"))

    def split(self, text: str) -> list[int]:
        ids: list[int] = self._splitter.encode(prose(text).encode(errors="replace"))
        return ids

    def keywords(self, ids: Sequence[int]) -> list[int]:
        """The rarest pieces that have letters, in the order of the text. The vocabulary is in order of frequency."""
        words = (each for each in sorted(set(ids), reverse=True) if self._has_letters(each))
        rarest = set(itertools.islice(words, KEYWORDS))
        return [each for each in dict.fromkeys(ids) if each in rarest]

    def _has_letters(self, piece: int) -> bool:
        return any(map(str.isalpha, self._splitter.id_to_piece(piece)))

    def vectors(self, ids: Sequence[int] | NDArray[np.int64]) -> Vector:
        rows = self._table.take(ids)
        codes = np.concatenate([rows["codes"] >> 4, rows["codes"] & 15], axis=1).astype(np.float32)
        vectors: Vector = (codes - np.float32(MIDDLE_CODE)) * rows["step"][:, None]
        vectors[np.arange(len(rows))[:, None], rows["peak_places"]] = rows["peaks"]
        return vectors
