"""Flags that mean the same in every command. Each decorator passes the command one object for its flags."""

from __future__ import annotations

import functools
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from afteraction.cli.output import say, warn
from afteraction.config import EFFORTS, Settings

if TYPE_CHECKING:
    from afteraction.analysis import Request
    from afteraction.archives import Archive
    from afteraction.judging import Judge
    from afteraction.reading import Reading
    from afteraction.spending import SharedJudge

Command = Callable[..., Any]


def bundle(
    name: str, make: Callable[..., Any], **options: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**values: Any) -> Any:
            made = make(**{key: values.pop(key) for key in options})
            return command(**values, **{name: made})

        decorated: Command = bundled
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def _settings(plugin_files: Sequence[Path]) -> Settings:
    settings = Settings(plugin_files)

    @click.get_current_context().call_on_close
    def report_problems() -> None:
        warn(*settings.plugins.problems)

    return settings


with_settings = bundle(
    "settings",
    _settings,
    plugin_files=click.option(
        "--plugin",
        "plugin_files",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A Python file with hook functions. Repeatable.",
    ),
)


class JudgeChoice(NamedTuple):
    judge: str | None
    model: str | None
    reasoning_effort: str | None
    max_concurrent_requests: int

    def request(self, settings: Settings, classifiers: Sequence[str] | None = None) -> Request:
        """A checked request. The user's configured model goes only with the user's configured judge."""
        from afteraction.analysis import Request

        configured = self.judge in (None, settings.judge)
        request = Request(
            plugins=settings.plugins,
            judge=settings.find_judge(self.judge or settings.judge),
            classifiers=classifiers,
            model=self.model or (settings.model if configured else None),
            reasoning_effort=self.reasoning_effort or (settings.reasoning_effort if configured else None),
            allowed_models=settings.allowed_models,
            max_concurrent_requests=self.max_concurrent_requests,
        )
        request.plan()
        return request


with_judge = bundle(
    "choice",
    JudgeChoice,
    judge=click.option("--judge", metavar="NAME", help="Who answers. The default, embedded, sends nothing anywhere."),
    model=click.option("--model", help="Use exactly this model, or fail."),
    reasoning_effort=click.option("--reasoning-effort", type=click.Choice(EFFORTS)),
    max_concurrent_requests=click.option(
        "--max-concurrent-requests",
        type=click.IntRange(1),
        default=4,
        show_default=True,
        help="The most judge calls in flight at once.",
    ),
)


class Budget(NamedTuple):
    max_calls: int | None
    retries: int
    max_wait: float
    max_concurrent_archives: int
    dry_run: bool

    def share(self, judge: Judge, limit: int) -> SharedJudge:
        from afteraction.spending import SharedJudge

        shared = SharedJudge(judge, limit=limit, max_calls=self.max_calls, retries=self.retries, max_wait=self.max_wait)
        shared.on_wait = lambda seconds: say(f"Waiting {seconds:g} s for the judge.") if seconds >= 5 else None
        return shared


def with_budget(*, retries: int) -> Callable[[Command], Command]:
    return bundle(
        "budget",
        Budget,
        max_calls=click.option("--max-calls", type=click.IntRange(0), help="Stop after this many judge calls."),
        retries=click.option(
            "--retries",
            type=click.IntRange(0),
            default=retries,
            show_default=True,
            help="Times to repeat a retryable call, after the delay that the server asks for.",
        ),
        max_wait=click.option(
            "--max-wait",
            type=click.FloatRange(0),
            default=120,
            show_default=True,
            metavar="SECONDS",
            help="Stop rather than wait longer than this for a retry.",
        ),
        max_concurrent_archives=click.option(
            "--max-concurrent-archives", type=click.IntRange(1), default=16, show_default=True
        ),
        dry_run=click.option("--dry-run", is_flag=True, help="Count the calls and tokens to be spent; send nothing."),
    )


class Workers(NamedTuple):
    executor: str
    address: str | None

    def read(self, archives: Sequence[Archive], settings: Settings, **options: bool) -> Generator[Reading]:
        from afteraction.executors import read_archives

        return read_archives(archives, settings.plugins, executor=self.executor, address=self.address, **options)


with_workers = bundle(
    "workers",
    Workers,
    executor=click.option("--executor", default="local", show_default=True, help="Where logs are parsed."),
    address=click.option(
        "--scheduler", "address", metavar="ADDRESS", help="The cluster, for an executor that has one."
    ),
)
