"""Cut the base model's 250,000 word pieces down to those that developers' languages and code use."""

import math
import sysconfig
from collections import Counter
from pathlib import Path

import numpy as np
import wordfreq
from afteraction_embedded.pieces import MIDDLE_CODE, PEAKS, ROW, WIDTH
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

SIZE = 100_000
# A language's weight is its claim on the vocabulary. Others still work, in smaller pieces.
LANGUAGES = {
    **dict.fromkeys(["ar", "bn", "cs", "da", "el", "fa", "fi", "he", "hi", "hu", "nb", "ro", "sv"], 0.2),
    **dict.fromkeys(["id", "it", "nl", "pl", "tr", "uk", "vi"], 0.6),
    **dict.fromkeys(["de", "es", "fr", "pt", "ru"], 1.5),
    **dict.fromkeys(["ja", "ko"], 1.5),
    "zh": 6.0,
    "en": 12.0,
}
CODE_WEIGHT = 4.0
WEB_WEIGHT = 3.0  # the base model's own frequencies, which cover languages with no word list
THAI_WEIGHT = 20.0  # the most used of those


def write_pieces(model_file: Path, embeddings: np.ndarray, folder: Path) -> None:
    model, kept = _prune(model_file)
    (folder / "vocabulary.model").write_bytes(model)
    # XLM-R numbers its rows <s>, <pad>, </s>, <unk>; SentencePiece has <unk>, <s>, </s>.
    rows = [3, 0, 2, *(index + 1 for index in kept[3:])]
    np.save(folder / "pieces.npy", _quantise(embeddings[rows]))


def _quantise(vectors: np.ndarray) -> np.ndarray:
    """Four bits a number. Each row takes the step that loses least."""
    table = np.zeros(len(vectors), ROW)
    places = np.argsort(np.abs(vectors), axis=1)[:, -PEAKS:]
    table["peak_places"], table["peaks"] = places, np.take_along_axis(vectors, places, axis=1)
    np.put_along_axis(vectors, places, 0, axis=1)
    least = np.full(len(vectors), np.inf)
    for share in np.linspace(0.8, 1, 5):
        step = share * np.abs(vectors).max(axis=1, keepdims=True) / MIDDLE_CODE
        codes = np.clip(np.round(vectors / step + MIDDLE_CODE), 0, 15).astype(np.uint8)
        loss = (((codes - MIDDLE_CODE) * step - vectors) ** 2).sum(axis=1)
        better, least = loss < least, np.minimum(loss, least)
        table["codes"][better] = (codes[:, : WIDTH // 2] << 4 | codes[:, WIDTH // 2 :])[better]
        table["step"][better] = step[better, 0]
    return table


def _prune(model_file: Path) -> tuple[bytes, list[int]]:
    """Return a smaller SentencePiece model, and the original id of each piece in it."""
    model = sentencepiece_model_pb2.ModelProto.FromString(model_file.read_bytes())
    use = _expected_use(SentencePieceProcessor(model_file=str(model_file)))
    for index, piece in enumerate(model.pieces):
        # Single characters stay, so that any text can still be spelled.
        essential = piece.type != piece.NORMAL or len(piece.piece) == 1
        weight = THAI_WEIGHT if "\u0e00" <= piece.piece[-1] <= "\u0e7f" else WEB_WEIGHT
        use[index] += math.inf if essential else weight * math.exp(piece.score)
    kept = sorted(index for index, _ in use.most_common(SIZE))
    pieces = [model.pieces[index] for index in kept]
    del model.pieces[:]
    model.pieces.extend(pieces)
    return model.SerializeToString(), kept


def _expected_use(splitter: SentencePieceProcessor) -> Counter:
    use = Counter()
    for language, weight in LANGUAGES.items():
        words = list(wordfreq.get_frequency_dict(language).items())[:60_000]
        for word, frequency in words:
            # Chinese and Japanese words seldom follow a space, so split them after a full stop.
            usual = f"。{word}" if language in ("zh", "ja") else word
            spellings = [(usual, 1.0), (word.capitalize(), 0.1), (word.upper(), 0.002)]
            if language == "en":  # as parts of identifiers
                spellings += [(f"。{word}", 0.1), (f"。{word.capitalize()}", 0.1)]
            for spelling, share in spellings:
                for piece in splitter.encode(spelling):
                    use[piece] += weight * frequency * share
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    code = Counter(piece for path in sources for piece in splitter.encode(path.read_text("utf-8")))
    total = code.total()
    for piece, count in code.items():
        use[piece] += CODE_WEIGHT * count / total
    return use
