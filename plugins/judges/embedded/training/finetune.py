"""Teach the student all the labels at once, and to keep the base model's sense of what a text is about."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from afteraction_embedded.encoder import MEANING
from afteraction_embedded.pieces import Vector, window
from student import Student
from torch.nn import functional

EPOCHS = 2
BATCH = 48
ENCODER_RATE, HEAD_RATE = 2.5e-4, 1e-3
WARM_UP = 0.06  # of the steps
PIECE_DROPOUT = 0.1
TOPIC_WEIGHT = 15
LABEL_WEIGHTS = {
    "sentiment": 1.0,
    "verdict": 1.0,
    "boundary": 0.7,
    "l1": 1.0,
    "l2": 1.0,
    "scope": 1.0,
    "autonomy": 1.0,
    "deliverables": 0.3,
}
_UNLABELLED = -100


class Lesson(NamedTuple):
    ids: Sequence[int]
    labels: Mapping[str, str]
    topic: Vector


def finetune(student: Student, lessons: Sequence[Lesson]) -> None:
    """The heads used here are thrown away: the judge's own also read context."""
    chance = random.Random(0)
    torch.manual_seed(0)
    heads, targets = torch.nn.ModuleDict(), {}
    for label in LABEL_WEIGHTS:
        values = sorted({each.labels[label] for each in lessons if label in each.labels})
        heads[label] = torch.nn.Linear(MEANING, len(values))
        torch.nn.init.zeros_(heads[label].weight)
        targets[label] = torch.tensor(
            [values.index(each.labels[label]) if label in each.labels else _UNLABELLED for each in lessons]
        )
    topics = torch.stack([torch.from_numpy(each.topic) for each in lessons])
    tuned = [parameter for parameter in student.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(
        [{"params": tuned, "lr": ENCODER_RATE}, {"params": heads.parameters(), "lr": HEAD_RATE}], fused=True
    )
    steps = EPOCHS * -(-len(lessons) // BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * steps), (steps - step) / ((1 - WARM_UP) * steps))
    )
    for epoch in range(EPOCHS):
        windows = [window([i for i in each.ids if chance.random() > PIECE_DROPOUT] or each.ids) for each in lessons]
        total = 0.0
        for batch in _batches(windows, chance):
            meanings = student([windows[index] for index in batch])
            loss = TOPIC_WEIGHT * (1 - functional.cosine_similarity(student.topic(meanings), topics[batch])).sum()
            meanings = functional.dropout(meanings, 0.1)
            for label, weight in LABEL_WEIGHTS.items():
                scores, truth = heads[label](meanings), targets[label][batch]
                loss += weight * functional.cross_entropy(scores, truth, reduction="sum", label_smoothing=0.05)
            optimiser.zero_grad()
            (loss / BATCH).backward()
            torch.nn.utils.clip_grad_norm_(tuned, 1.0)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1} of {EPOCHS}: loss {total / len(lessons):.3f}", flush=True)


def _batches(windows: Sequence[Sequence[int]], chance: random.Random) -> list[list[int]]:
    """Texts of about one length share a batch, so that little is spent on padding."""
    order = sorted(range(len(windows)), key=lambda index: len(windows[index]) * chance.uniform(0.9, 1.1))
    batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    chance.shuffle(batches)
    return batches
