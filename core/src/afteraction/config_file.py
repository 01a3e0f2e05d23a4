"""The shape of afteraction.toml and config.toml."""

import tomllib
from pathlib import Path
from typing import Any

import cattrs
from attrs import Factory, frozen

from afteraction.classifier import Classifier
from afteraction.decoding import decode_text
from afteraction.errors import AfteractionError
from afteraction.wire import strict_converter


@frozen
class DeclaredClassifier:
    question: str
    labels: Any  # a table of lists, or one list for a label named after the classifier
    scope: str = "task"
    depends_on: list[str] = Factory(list)
    compatible_models: list[str] = Factory(lambda: ["*"])
    revision: int = 1

    def build(self, name: str, by_name_only: bool) -> Classifier:
        labels = self.labels if isinstance(self.labels, dict) else {name: self.labels}
        if not all(isinstance(values, list) for values in labels.values()):
            raise ValueError(f'classifier {name!r}: labels must be a list such as ["yes", "no"], or a table of lists')
        return Classifier(
            name=name,
            scope=self.scope,  # type: ignore[arg-type]  # Classifier checks it
            question=self.question,
            labels=labels,
            depends_on=self.depends_on,
            compatible_models=self.compatible_models,
            revision=self.revision,
            by_name_only=by_name_only,
        )


@frozen
class ConfigFile:
    allowed_models: list[str] | None = None
    prices: dict[str, dict[str, Any]] = Factory(dict)
    classifiers: dict[str, DeclaredClassifier] = Factory(dict)
    judge: str | None = None
    model: str | None = None
    reasoning_effort: str | None = None
    plugins: list[str] = Factory(list)
    disabled_plugins: list[str] = Factory(list)

    @property
    def personal_keys(self) -> list[str]:
        """Those set here that only the user's own file may set."""
        return [
            key for key in ("judge", "model", "reasoning_effort", "plugins", "disabled_plugins") if getattr(self, key)
        ]


def _strings(value: Any, _: Any) -> list[str]:
    """One string stands for a list of one. cattrs would split it into letters."""
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        raise TypeError
    return values


def read_config(path: Path) -> ConfigFile:
    converter = strict_converter(forbid_extra_keys=True)
    converter.register_structure_hook_func(lambda kind: kind == list[str], _strings)
    try:
        return converter.structure(tomllib.loads(decode_text(path.read_bytes())), ConfigFile)
    except tomllib.TOMLDecodeError as error:
        raise AfteractionError(f"{path}: {error}") from None
    except cattrs.BaseValidationError as error:
        problems = (problem.replace(" @ $.", " at ").removesuffix(" @ $") for problem in cattrs.transform_error(error))
        raise AfteractionError(f"{path}: {'; '.join(problems)}") from None
