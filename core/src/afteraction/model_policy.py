"""Which of a judge's models answers for a classifier."""

import asyncio
import difflib
import glob
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from attrs import Factory, define, field

from afteraction.classifier import Classifier
from afteraction.errors import describe_crash
from afteraction.judging import Judge, JudgeError, Model

# Stands for whatever a catalog that was not fetched would offer, so nothing can be held against it.
ANY_MODEL = Model("any")
_NO_CATALOG = "it cannot list its models; check that its address is the API's base URL, or name one with --model"


def _matches(model: Model, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns for name in (model.id, *model.aliases))


def _unusable(model: str, objection: str) -> JudgeError:
    return JudgeError(f"the model {model!r} {objection}", kind="eval_judge_unusable")


@define
class ModelPolicy:
    """The policy of one analysis. The catalog is discovered once, when the first question needs it."""

    judge: Judge
    pinned: str | None = None
    effort: str | None = None
    allowed: Sequence[Sequence[str]] = ()  # lists of glob patterns; a remote model must match in each list
    _lock: asyncio.Lock = field(init=False, default=Factory(asyncio.Lock))
    _discovered: list[Sequence[Model] | JudgeError | None] = field(init=False, factory=list)
    _chosen: dict[str, str | None] = field(init=False, factory=dict)  # by classifier

    @property
    def selection_reason(self) -> str:
        return "request_override" if self.pinned else "preferred_available"

    async def choose(self, classifier: Classifier) -> str | None:
        """The model to use, or None if no preferred one is usable. A pinned model fails rather than falls back."""
        if classifier.name not in self._chosen:
            offered = await self._catalog()
            self._chosen[classifier.name] = (
                self._checked(self.pinned, classifier, offered) if self.pinned else self._preferred(classifier, offered)
            )
        return self._chosen[classifier.name]

    async def some_offered(self) -> str:
        """For advice when none is preferred."""
        return ", ".join([model.id for model in await self._catalog() or ()][:5]) or "none"

    def _checked(self, name: str, classifier: Classifier, offered: Sequence[Model] | None) -> str:
        catalog = [Model(name)] if offered is None else offered
        model = next((model for model in catalog if name in (model.id, *model.aliases)), None)
        if model is None:
            closest = difflib.get_close_matches(name, [model.id for model in catalog], n=5, cutoff=0)
            raise _unusable(name, f"is not on offer (closest: {', '.join(closest) or 'none'})")
        if objection := self._objection(model, classifier):
            raise _unusable(name, objection)
        return name

    def _preferred(self, classifier: Classifier, offered: Sequence[Model] | None) -> str | None:
        patterns = self.judge.preferred_models(classifier.name, offered or ())
        if offered is None:  # a preference that is a whole name can still be tried
            offered = [Model(pattern) for pattern in patterns if glob.escape(pattern) == pattern]
            if not offered:
                raise JudgeError(_NO_CATALOG, kind="model_policy")
        for pattern in patterns:
            for model in offered:
                if fnmatchcase(model.id, pattern) and not self._objection(model, classifier):
                    return model.id
        return None

    def _objection(self, model: Model, classifier: Classifier) -> str | None:
        if model is ANY_MODEL:
            return None
        if self.judge.remote and not all(_matches(model, patterns) for patterns in self.allowed):
            return "is not in allowed_models"
        for required in (classifier.compatible_models, self.judge.requirements.get(classifier.name, ("*",))):
            if not _matches(model, required):
                return f"is not compatible with {classifier.name}, which needs {' or '.join(required)}"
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
