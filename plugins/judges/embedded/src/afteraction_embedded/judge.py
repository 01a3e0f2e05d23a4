"""The judge: finds a classifier's head and asks it."""

import functools
import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs
from afteraction import AfteractionError, Answer, Decline, Judge, JudgeError, Question
from afteraction.decoding import encode_json
from afteraction.judging import Agreement

from afteraction_embedded.folders import HEAD_SUFFIX, SHIPPED_HEADS, bridges, encoder_id, own_heads
from afteraction_embedded.head import Head, Signals, load_head, load_signals


@attrs.frozen
class _Loaded:
    head: Head
    signals: Signals
    shipped: bool


class EmbeddedJudge(Judge):
    """A team's own heads, in `folder` or else where `save_head` puts them, take the place of the shipped ones."""

    name = "embedded"
    remote = False

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    @functools.cached_property
    def _heads(self) -> dict[str, _Loaded | str]:
        """By classifier. A file that cannot be used leaves its problem, and costs only that classifier's rows."""
        folders = SHIPPED_HEADS, self._folder or own_heads()
        paths = {path.stem: path for folder in folders for path in sorted(folder.glob(f"*{HEAD_SUFFIX}"))}
        return {name: _load(path) for name, path in paths.items()}

    @functools.cached_property
    def identity(self) -> str:
        return f"{self.name} {hashlib.sha256(encode_json(self._heads, sort_keys=True)).hexdigest()[:16]}"

    @property
    def agreement(self) -> Mapping[str, Sequence[Agreement]]:
        return {name: each.head.agreement for name, each in self._heads.items() if isinstance(each, _Loaded)}

    async def answer(self, question: Question) -> Answer | Decline:
        classifier = question.classifier
        loaded = self._heads.get(classifier.name)
        if isinstance(loaded, str):
            raise _unusable(loaded)
        if loaded is None or (loaded.shipped and not loaded.head.fits(classifier)):
            folder = "the folder in AFTERACTION_HEADS" if os.environ.get("AFTERACTION_HEADS") else "heads/ in its home"
            return Decline(
                "no_offered_judge",
                f"the embedded judge has not learnt {classifier.name}, so its rows are declined. Ask a language model "
                f"with --judge (`afteraction plugins` lists the judges), or teach this one from labels with "
                f"`afteraction train LABELS --classifier {classifier.name}`. It looked in {folder}",
            )
        if not loaded.shipped and loaded.head.classifier_version != classifier.version:
            raise _unusable(f"{classifier.name} has changed since its head was trained; train it again or delete it")
        from afteraction_embedded.answering import answer

        return await answer(loaded.head, loaded.signals, question)


def _load(path: Path) -> _Loaded | str:
    try:
        head = load_head(path)
        signals = load_signals(path.parent, path.stem)
    except AfteractionError as error:
        return str(error)
    if head.encoder not in (encoder_id(), *bridges()):
        return f"{path.name} was trained with an encoder that this release does not know; train it again or delete it"
    return _Loaded(head, signals, shipped=path.parent == SHIPPED_HEADS)


def _unusable(problem: str) -> JudgeError:
    return JudgeError(problem, kind="eval_judge_unusable", retryable=False)
