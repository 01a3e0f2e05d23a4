"""One run of `afteraction report`."""

import asyncio
import contextlib
import gc
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import click
from afteraction import AfteractionError, Reporter
from afteraction.analysis import Request
from afteraction.archives import Archive, find_archives
from afteraction.cli.budgeted import BudgetedRun
from afteraction.cli.options import Budget, JudgeChoice, Workers
from afteraction.cli.output import say, warn
from afteraction.config import Settings, home
from afteraction.files import write_atomically
from afteraction.findings import Findings
from afteraction_task_cost.prices import own_prices
from afteraction_task_cost.tasks import Selection
from afteraction_task_cost.wording import count

from afteraction_report import choices
from afteraction_report.command import Options
from afteraction_report.gathering import Gathering
from afteraction_report.inventory import Inventory, absolute
from afteraction_report.judges import recipe_of
from afteraction_report.store import FILE_NAME, Entry, Store

_UNREADABLE_SHOWN = 3


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """Findings are many small objects with no cycles, and looking for cycles would double the time to make them."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def run(options: Options, choice: JudgeChoice, budget: Budget, workers: Workers, settings: Settings) -> bool:
    """Whether every file that was named was read, and every row finished."""
    if options.example and options.paths:
        raise click.UsageError("--example takes no paths")
    if options.since and options.until and options.since >= options.until:
        raise click.UsageError("--since must come before --until")
    plugins = settings.plugins
    reporter = choices.reporter_for(options.format, options.output, plugins)
    by, prices = choices.grouping(options.by, plugins), own_prices(settings.prices)
    gates = choices.read_gates(options.gates)
    request = choice.request(settings, choices.classifiers_for(options.classifiers, by, plugins))
    selection = Selection(options.since, options.until, options.agents, options.models, options.projects)
    judging = BudgetedRun(request, budget)

    with contextlib.ExitStack() as stack:
        roots = options.paths or list(dict.fromkeys(root for each in plugins.adapters for root in each.roots()))
        if options.example:
            from afteraction_report.example import write_example

            plugins.get("adapter", "atif")  # says so if the example's format is not installed
            stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory())))
            roots = [write_example(Path("example"))]
        kept = None if options.no_store or options.example else home() / FILE_NAME
        store = stack.enter_context(contextlib.closing(Store(kept, read_only=budget.dry_run)))
        archives, stored = _find(roots, store, settings, named=bool(options.paths))

        async def gather() -> tuple[Inventory, Gathering]:
            try:
                await _check_model(request)
                classifiers = request.plan()
                recipe = await recipe_of(judging.request, classifiers, offline=budget.dry_run)
                inventory = Inventory(
                    archives,
                    stored,
                    adapters=plugins.adapters,
                    classifiers=classifiers,
                    recipe=recipe,
                    selection=selection,
                    history=not options.no_history,
                    reread=options.reread,
                )
                gathering = Gathering(judging, store, classifiers, recipe)
                await gathering.complete(
                    inventory, lambda due: workers.read(due, settings), at_once=budget.max_concurrent_archives
                )
                return inventory, gathering
            finally:
                await judging.close()

        inventory, gathering = asyncio.run(gather())

    _warn_of_unreadable(inventory.skipped)
    if not inventory.sessions_found:
        _say_where_it_looked(roots)
        return False
    if budget.dry_run:
        judging.print_dry_run(gathering.logs_read)
        return not inventory.named_unreadable
    if request.judge and request.judge.remote:
        say(f"Made {count(judging.calls, 'judge call')} and reused {count(gathering.answers_reused, 'answer')}.")
    choices.apply_gates(gates, inventory.records)
    with _without_collection():
        findings = plugins.analyzer("task-cost").analyze(
            [record for _, record in sorted(inventory.records.items())],
            by=by,
            selection=selection,
            prices=prices,
            judge=_describe_judge(request),
            classifiers=[classifier.name for classifier in request.plan()],
            skipped=sorted(inventory.skipped, key=lambda each: each["source"]),
            synthetic=options.example,
        )
    _warn_of_absent_labels(by, findings)
    _refuse_to_overwrite(options, archives, inventory)
    _write(reporter, findings, options.output)
    if judging.stopped:
        say(f"Stopped early: {judging.stopped}")
    shown = {session["source"] for session in findings["sessions"] if not session["log_deleted"]}
    unfinished = sum(record.unfinished for record in inventory.records.values() if record.source in shown)
    if unfinished:
        say(f"{count(unfinished, 'row')} unfinished. Run this again to {'go on' if store.writable else 'start over'}.")
    return not (unfinished or judging.stopped or inventory.named_unreadable)


def _find(
    roots: Sequence[Path], store: Store, settings: Settings, *, named: bool
) -> tuple[list[Archive], dict[str, Entry]]:
    present = []
    stored: dict[str, Entry] = {}
    for root in roots:
        entries = store.entries_under(absolute(root))
        stored |= entries
        if os.path.lexists(root):
            present.append(root)
        elif named and not entries:
            raise AfteractionError(f"{root} does not exist")
    return find_archives(present, settings.plugins.adapters), stored


async def _check_model(request: Request) -> None:
    """`--model` is easily taken for a filter."""
    judge = request.judge
    if request.model and judge and not judge.remote:
        offered = await judge.list_models()
        if offered is not None and not any(request.model in (model.id, *model.aliases) for model in offered):
            raise click.UsageError(
                f"the judge {judge.name!r} has no model {request.model!r}. --model chooses the judge's model; "
                "to filter by the agent's, pass --agent-model"
            )


def _describe_judge(request: Request) -> dict[str, Any] | None:
    if request.judge is None:
        return None
    agreement = [
        {"classifier": classifier.name, **attrs.asdict(measured)}
        for classifier in request.plan()
        for measured in request.judge.agreement.get(classifier.name, ())
    ]
    return {
        "name": request.judge.name,
        "remote": request.judge.remote,
        "reasoning_effort": request.reasoning_effort,
        "agreement": agreement,
    }


def _warn_of_unreadable(skipped: Sequence[dict[str, str]]) -> None:
    unreadable = [each for each in skipped if each["reason"] == "unreadable"]
    for each in unreadable[:_UNREADABLE_SHOWN]:
        warn(f"{each['source']}: {each['detail']}")
    if len(unreadable) > _UNREADABLE_SHOWN:
        warn(f"{len(unreadable) - _UNREADABLE_SHOWN} more cannot be read; --format json lists them.")


def _say_where_it_looked(roots: Sequence[Path]) -> None:
    say("Found no sessions. Looked in:" if roots else "Found no sessions: no installed adapter knows where to look.")
    for root in roots:
        say(f"  {root}{'' if os.path.lexists(root) else ' (does not exist)'}")
    say("Name logs or folders with `afteraction report PATH`, or try `afteraction report --example`.")


def _warn_of_absent_labels(by: Sequence[str], findings: Findings) -> None:
    for name in by:
        if "." in name and findings["groups"] and not any(group["key"][name] for group in findings["groups"]):
            known = sorted({label for task in findings["tasks"] for label in task["labels"]})
            warn(f"no task has the label {name} (they have: {', '.join(known) or 'none'})")


def _refuse_to_overwrite(options: Options, archives: Sequence[Archive], inventory: Inventory) -> None:
    if options.output and options.output.is_file():
        inputs = {*inventory.records, *(absolute(Path(each["source"])) for each in inventory.skipped)}
        files = [file for each in archives if absolute(each.path) in inputs for file in (each.path, *each.companions)]
        if os.path.realpath(options.output) in map(os.path.realpath, files):
            raise AfteractionError(f"{options.output} is one of the logs; choose another output file")


def _write(reporter: Reporter, findings: Findings, output: Path | None) -> None:
    content = reporter.render(findings)
    if output:
        write_atomically(output, content if isinstance(content, bytes) else click.unstyle(content).encode())
        say(f"Wrote {output}")
    elif isinstance(content, bytes):
        sys.stdout.buffer.write(content)
    else:
        click.echo(content, nl=False)
