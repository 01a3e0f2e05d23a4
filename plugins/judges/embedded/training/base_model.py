"""Make the encoder's files from the base model."""

import hashlib
import os
import random
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from afteraction.text import clip
from afteraction_embedded.encoder import MEANING, Network
from afteraction_embedded.pieces import Pieces, Vector, window
from export import export
from finetune import Lesson, finetune
from huggingface_hub import hf_hub_download
from student import Student
from transformers import AutoModel
from turns import Conversation
from vocabulary import write_pieces

NAME = "ibm-granite/granite-embedding-107m-multilingual"
_REPLIES = 16_000  # the longest, which are most like real ones
_NARROWING_SAMPLE = 600


def write_encoder(conversations: Sequence[Conversation], folder: Path) -> None:
    base = AutoModel.from_pretrained(NAME, dtype=torch.float32, add_pooling_layer=False)
    if not (folder / "pieces.npy").exists():  # teams' heads depend on the pieces, so those that were released stay
        embeddings = base.embeddings.word_embeddings.weight.detach().numpy()
        write_pieces(Path(hf_hub_download(NAME, "sentencepiece.bpe.model")), embeddings, folder)
    pieces = Pieces(folder)
    student = Student(base, pieces)
    lessons = _lessons(conversations, student, pieces)
    student.narrow([window(each.ids) for each in random.Random(0).sample(lessons, _NARROWING_SAMPLE)])
    finetune(student, lessons)
    export(student, folder / "encoder.onnx")
    content = b"".join((folder / name).read_bytes() for name in ("vocabulary.model", "pieces.npy", "encoder.onnx"))
    (folder / "encoder.id").write_text(f"{hashlib.sha256(content).hexdigest()[:16]}\n")


def _lessons(conversations: Sequence[Conversation], untrained: Student, pieces: Pieces) -> list[Lesson]:
    """A prompt teaches its labels and its topic. A reply's keywords teach the topic of the whole reply."""
    turns = [pair for each in conversations for pair in zip(each.turns, each.labels, strict=True) if pair[1]]
    prompts = [pieces.split(turn.prompt.text) for turn, _ in turns]
    # A first turn opens a task whatever it says, so it teaches nothing about boundaries.
    labels = [{key: each[key] for key in each if key != "boundary" or turn.ordinal > 1} for turn, each in turns]
    replies = sorted((pieces.split(clip(turn.reply, 400, tail=1)) for turn, _ in turns), key=len)[-_REPLIES:]
    topics = _topics(untrained, pieces, prompts + replies)
    return list(map(Lesson, [*prompts, *map(pieces.keywords, replies)], labels + [{}] * len(replies), topics))


def _topics(untrained: Student, pieces: Pieces, texts: Sequence[Sequence[int]]) -> list[Vector]:
    """The base model's own vectors. Exported, it runs twice as fast."""
    with tempfile.TemporaryDirectory() as scratch:
        export(untrained, Path(scratch, "base.onnx"))
        network = Network(Path(scratch, "base.onnx"))
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(lambda ids: network.run(pieces.vectors(window(ids)))[MEANING:], texts))
