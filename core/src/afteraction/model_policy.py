"""Which of a judge's models answers for a classifier."""

import asyncio
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from attrs import Factory, define, field

from afteraction.classifier import Classifier
from afteraction.errors import describe_crash
from afteraction.judging import Judge, JudgeError, Model


def _matches(model: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(model, pattern) for pattern in patterns)


@define
class ModelPolicy:
    """The policy of one analysis. The catalog is discovered once, when the first question needs it."""

    judge: Judge
    pinned: str | None = None
    effort: str | None = None
    allowed: Sequence[Sequence[str]] = ()  # lists of glob patterns; a remote model must match in each list
    _lock: asyncio.Lock = field(init=False, default=Factory(asyncio.Lock))
    _discovered: list[Sequence[Model] | JudgeError | None] = field(init=False, factory=list)

    @property
    def selection_reason(self) -> str:
        return "request_override" if self.pinned else "preferred_available"

    async def choose(self, classifier: Classifier) -> str | None:
        """The model to use, or None if no preferred one is usable. A pinned model fails rather than falls back."""
        offered = await self._catalog()
        if self.pinned:
            catalog = [Model(self.pinned)] if offered is None else offered
            model = next((model for model in catalog if self.pinned in (model.id, *model.aliases)), None)
            if objection := self._objection(model, classifier) if model else "is not on offer":
                raise JudgeError(f"the model {self.pinned!r} {objection}", kind="eval_judge_unusable")
            return self.pinned
        for pattern in self.judge.preferred_models(classifier.name, offered or ()):
            for model in offered or ():
                if fnmatchcase(model.id, pattern) and not self._objection(model, classifier):
                    return model.id
        return None

    def _objection(self, model: Model, classifier: Classifier) -> str | None:
        if self.judge.remote and not all(_matches(model.id, patterns) for patterns in self.allowed):
            return "is not in allowed_models"
        required = self.judge.requirements.get(classifier.name, ("*",))
        if not (_matches(model.id, classifier.compatible_models) and _matches(model.id, required)):
            return f"is not compatible with {classifier.name}"
        if self.effort and model.efforts is not None and self.effort not in model.efforts:
            return f"does not take the reasoning effort {self.effort!r}"
        return None

    async def _catalog(self) -> Sequence[Model] | None:
        async with self._lock:
            if not self._discovered:
                self._discovered.append(await self._discover())
        if isinstance(found := self._discovered[0], JudgeError):
            raise found.with_traceback(None)
        return found

    async def _discover(self) -> Sequence[Model] | JudgeError | None:
        try:
            return await self.judge.list_models()
        except JudgeError as error:
            return error
        except Exception as error:
            return JudgeError(f"listing models raised {describe_crash(error)}", kind="model_policy")
