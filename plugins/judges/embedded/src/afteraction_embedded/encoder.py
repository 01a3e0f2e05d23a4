"""The encoder that all heads share. Each distinct text is read once."""

import copy
import functools
import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from afteraction_embedded.folders import WEIGHTS, bridges, encoder_id
from afteraction_embedded.pieces import WIDTH, Pieces, Vector, window

MEANING = 2 * WIDTH  # the network gives this many numbers for a text's meaning, and then its topic
_REMEMBERED_TEXTS = 8192
_MOST_THREADS = 4  # beyond this, they wait for the interpreter
_loading = threading.Lock()


class Network:
    """Runs one text at a time, so that no answer depends on what else was asked."""

    def __init__(self, path: Path) -> None:
        # ONNX Runtime reports to its maker unless this is set before it loads. On Windows it takes the call too.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts in parallel use cores better than one text across them
        options.log_severity_level = 3
        # The fused normalisation is slower than its parts.
        self._session = onnxruntime.InferenceSession(
            path.read_bytes(), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )

    def run(self, vectors: Vector) -> Vector:
        output: Vector = self._session.run(None, {"pieces": vectors[None]})[0].reshape(-1)
        return output


class Encoder:
    """Only the network runs on other threads. The rest holds the interpreter, and is slower when threads share it."""

    def __init__(self, folder: Path) -> None:
        self.pieces = Pieces(folder)
        self._network = Network(folder / "encoder.onnx")
        self._bridge: Vector | None = None
        self._threads = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1), "embedded-judge")
        self.split = functools.lru_cache(_REMEMBERED_TEXTS)(self._split)
        self.start = functools.lru_cache(_REMEMBERED_TEXTS)(self._start)
        # Keyed by pieces, since classifiers clip one prompt to different lengths that leave the same window.
        self._encode = functools.lru_cache(_REMEMBERED_TEXTS)(self._submit)

    def _split(self, text: str) -> NDArray[np.int64]:
        return np.array(self.pieces.split(text), np.int64)

    def _submit(self, ids: tuple[int, ...]) -> Future[Vector]:
        return self._threads.submit(self._network.run, self.pieces.vectors(ids))

    def _start(self, text: str, brief: bool) -> Future[Vector]:
        """Begin to encode it, or if `brief` only its keywords. Others may wait for this future: never cancel it."""
        ids = self.split(text).tolist()
        return self._encode(window(self.pieces.keywords(ids) if brief else ids))

    def meaning(self, text: str) -> Vector:
        vector = self.start(text, False).result()[:MEANING]
        return vector if self._bridge is None else np.einsum("i,ij->j", vector, self._bridge[:-1]) + self._bridge[-1]

    def topic(self, text: str, brief: bool) -> Vector:
        """What it is about. Its meaning is trained to tell tone and kind, and gives that up."""
        return self.start(text, brief).result()[MEANING:]

    def bridged(self, path: Path) -> "Encoder":
        """Stands in for an earlier encoder, whose vectors a linear map estimates, so that teams keep their heads."""
        earlier = copy.copy(self)
        earlier._bridge = np.load(path).astype(np.float32)
        return earlier


@functools.cache
def _load(process: int, wanted: str) -> Encoder:
    return Encoder(WEIGHTS) if wanted == encoder_id() else _load(process, encoder_id()).bridged(bridges()[wanted])


def shipped_encoder(wanted: str | None = None) -> Encoder:
    """One for the process, however many judges there are. A forked child inherits no threads, so it loads its own."""
    with _loading:
        return _load(os.getpid(), wanted or encoder_id())
