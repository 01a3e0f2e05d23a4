"""Teach the base model's upper layers to read prompts, on all the labels at once."""

import random
from collections.abc import Mapping, Sequence

import torch
from afteraction_embedded.pieces import WIDTH, Pieces, window
from torch.nn import functional

MIDDLE_LAYER = 4  # its mean keeps the tone of a prompt, which the last layer gives up for the topic
FROZEN_LAYERS = 2
EPOCHS = 2
BATCH = 32
ENCODER_RATE, HEAD_RATE = 1.2e-4, 3e-3
PIECE_DROPOUT = 0.1
LABEL_WEIGHTS = {
    "sentiment": 1.0,
    "verdict": 1.0,
    "boundary": 0.7,
    "l1": 1.0,
    "l2": 1.0,
    "scope": 0.8,
    "autonomy": 0.8,
    "deliverables": 0.3,
}
_UNLABELLED = -100


def finetune(model, pieces: Pieces, prompts: Sequence[tuple[str, Mapping[str, str]]]) -> None:
    """Change `model` in place. The heads used here are thrown away: the judge's own also read context."""
    chance = random.Random(0)
    torch.manual_seed(0)
    for part in (model.embeddings, *model.encoder.layer[:FROZEN_LAYERS]):
        part.requires_grad_(False)
    heads, targets = torch.nn.ModuleDict(), {}
    for label in LABEL_WEIGHTS:
        values = sorted({labels[label] for _, labels in prompts if label in labels})
        heads[label] = torch.nn.Linear(2 * WIDTH, len(values))
        torch.nn.init.zeros_(heads[label].weight)
        targets[label] = torch.tensor(
            [values.index(labels[label]) if label in labels else _UNLABELLED for _, labels in prompts]
        )
    tuned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(
        [{"params": tuned, "lr": ENCODER_RATE}, {"params": heads.parameters(), "lr": HEAD_RATE}], fused=True
    )
    steps = EPOCHS * -(-len(prompts) // BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps))
    )
    split = [pieces.split(text) for text, _ in prompts]
    for epoch in range(EPOCHS):
        windows = [window([piece for piece in ids if chance.random() > PIECE_DROPOUT] or ids) for ids in split]
        total = 0.0
        for batch in _batches(windows, chance):
            vectors = functional.dropout(encode(model, pieces, [windows[index] for index in batch]), 0.1)
            loss = sum(
                weight
                * functional.cross_entropy(
                    heads[label](vectors), targets[label][batch], reduction="sum", label_smoothing=0.05
                )
                for label, weight in LABEL_WEIGHTS.items()
            )
            optimiser.zero_grad()
            (loss / BATCH).backward()
            torch.nn.utils.clip_grad_norm_(tuned, 1.0)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1} of {EPOCHS}: loss {total / len(prompts):.3f}", flush=True)


def encode(model, pieces: Pieces, windows: Sequence[Sequence[int]]) -> torch.Tensor:
    """What the exported graph computes: the last layer's first vector, and the middle layer's mean."""
    rows = [torch.from_numpy(pieces.vectors(ids)) for ids in windows]
    inputs = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    mask = (torch.arange(inputs.shape[1]) < torch.tensor([len(ids) for ids in windows])[:, None]).float()
    layers = model(inputs_embeds=inputs, attention_mask=mask, output_hidden_states=True).hidden_states
    middle = (layers[MIDDLE_LAYER] * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
    return torch.cat([layers[-1][:, 0], middle], 1)


def _batches(windows: Sequence[Sequence[int]], chance: random.Random) -> list[list[int]]:
    """Texts of about one length share a batch, so that little is spent on padding."""
    order = sorted(range(len(windows)), key=lambda index: len(windows[index]) * chance.uniform(0.9, 1.1))
    batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    chance.shuffle(batches)
    return batches
