"""Which classifiers run, and in what order."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from afteraction.classifier import Classifier
from afteraction.errors import AfteractionError
from afteraction.plugins import Plugins


class MissingDependency(AfteractionError):
    """A classifier needs one that is not installed."""


def plan(plugins: Plugins, names: Iterable[str] | None = None) -> list[Classifier]:
    """The classifiers named, or else all, with those that they need. Each comes after its dependencies."""
    if names is not None:
        return _ordered(plugins, [plugins.classifier(name) for name in names])
    selected = [classifier for classifier in plugins.all("classifier") if not classifier.by_name_only]
    if plugins.problems:  # a plugin that failed to load costs its dependents' rows, but nobody else's
        selected = [classifier for classifier in selected if _can_run(plugins, classifier)]
    return _ordered(plugins, selected)


def _can_run(plugins: Plugins, classifier: Classifier) -> bool:
    try:
        _ordered(plugins, [classifier])
    except MissingDependency as error:
        if str(error) not in plugins.problems:
            plugins.problems.append(str(error))
        return False
    return True


def _ordered(plugins: Plugins, selected: Sequence[Classifier]) -> list[Classifier]:
    graph: dict[str, list[str]] = {}
    waiting = list(selected)
    for classifier in waiting:
        if classifier.name in graph:
            continue
        needs = graph[classifier.name] = list(classifier.depends_on)
        if classifier.needs_tasks:
            needs.append(_segmenter(plugins, selected, classifier))
        for name in needs:
            if name not in plugins.offers("classifier"):
                raise MissingDependency(f"classifier {classifier.name!r} depends on {name!r}, which is not installed")
            waiting.append(plugins.classifier(name))
    try:
        ordered = [plugins.classifier(name) for name in TopologicalSorter(graph).static_order()]
    except CycleError as error:
        raise AfteractionError(f"classifiers depend on each other in a cycle: {' -> '.join(error.args[1])}") from None
    _refuse_several([classifier.name for classifier in ordered if classifier.opens_task])
    return ordered


def _segmenter(plugins: Plugins, selected: Sequence[Classifier], dependent: Classifier) -> str:
    installed = [offers[0].thing for offers in plugins.offers("classifier").values()]
    names = list({each.name: None for each in selected if each.opens_task}) or [
        each.name for each in installed if each.opens_task and not each.by_name_only
    ]
    if not names:
        raise MissingDependency(
            f"classifier {dependent.name!r} needs one that splits tasks, such as turn_splitting, and none is installed"
        )
    _refuse_several(names)
    return names[0]


def _refuse_several(segmenters: Sequence[str]) -> None:
    if len(segmenters) > 1:
        raise AfteractionError(
            f"{' and '.join(segmenters)} each split tasks; select one, or disable the other's plugin"
        )
