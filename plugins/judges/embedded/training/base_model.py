"""Make the encoder's files from the base model."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch
from afteraction_embedded.pieces import Pieces
from export import export
from finetune import finetune
from huggingface_hub import hf_hub_download
from transformers import AutoModel
from turns import Conversation
from vocabulary import write_pieces

NAME = "ibm-granite/granite-embedding-107m-multilingual"


def write_encoder(conversations: Sequence[Conversation], folder: Path) -> None:
    model = AutoModel.from_pretrained(NAME, dtype=torch.float32, add_pooling_layer=False)
    embeddings = model.embeddings.word_embeddings.weight.detach().numpy()
    write_pieces(Path(hf_hub_download(NAME, "sentencepiece.bpe.model")), embeddings, folder)
    prompts = [
        # A first turn opens a task whatever it says, so it teaches nothing about boundaries.
        (turn.prompt.text, {key: value for key, value in labels.items() if key != "boundary" or turn.ordinal > 1})
        for conversation in conversations
        for turn, labels in zip(conversation.turns, conversation.labels, strict=True)
        if labels
    ]
    finetune(model, Pieces(folder), prompts)
    export(model, folder / "encoder.onnx")
    content = b"".join((folder / name).read_bytes() for name in ("vocabulary.model", "pieces.npy", "encoder.onnx"))
    (folder / "encoder.id").write_text(f"{hashlib.sha256(content).hexdigest()[:16]}\n")
