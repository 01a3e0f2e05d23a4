"""Keep teams' heads working when the encoder changes, with linear maps from its vectors to each earlier one's."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np
from afteraction_embedded.encoder import MEANING, Encoder
from afteraction_embedded.folders import BRIDGES, WEIGHTS, bridges, encoder_id

_PENALTY = 1.0


@contextlib.contextmanager
def bridging(texts: Sequence[str]) -> Iterator[None]:
    """Replace the encoder within this. Only bridges to released encoders are worth committing."""
    replaced, before = encoder_id(), _vectors(texts)
    yield
    after = _vectors(texts)
    earlier = {name: before @ np.load(path) for name, path in bridges().items()} | {replaced: before[:, :-1]}
    BRIDGES.mkdir(exist_ok=True)
    for name, vectors in earlier.items():
        bridge = np.linalg.solve(after.T @ after + _PENALTY * np.eye(after.shape[1]), after.T @ vectors)
        np.save(BRIDGES / f"{name}.npy", bridge.astype(np.float16))


def _vectors(texts: Sequence[str]) -> np.ndarray:
    """With a last column of ones, for the map's offset."""
    encoder = Encoder(WEIGHTS)
    futures = [encoder.start(text, False) for text in texts]
    return np.array([np.append(future.result()[:MEANING], 1) for future in futures], float)
