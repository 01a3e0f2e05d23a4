"""`afteraction classify`."""

from pathlib import Path

import click

from afteraction.cli.options import Budget, JudgeChoice, Workers, with_budget, with_judge, with_settings, with_workers
from afteraction.config import Settings


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--classifier", "names", multiple=True, metavar="NAME", help="Only this and what it needs. Repeatable.")
@click.option("--validate-only", is_flag=True, help="Check the logs and classify nothing.")
@click.option(
    "--previous",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Earlier output of this command. Only its failed and abandoned rows are asked again.",
)
@click.option(
    "--retry-boundaries", is_flag=True, help="With --previous, ask unfinished task boundaries too. Tasks may change."
)
@with_judge
@with_budget(retries=0)
@with_workers
@with_settings
def classify(
    paths: tuple[Path, ...],
    names: tuple[str, ...],
    validate_only: bool,
    previous: Path | None,
    retry_boundaries: bool,
    choice: JudgeChoice,
    budget: Budget,
    workers: Workers,
    settings: Settings,
) -> None:
    """Label the prompts, turns and tasks of logs.

    Prints one JSON line for each archive. The exit status is 1 if a log is invalid or a row is unfinished.
    """
    import attrs

    from afteraction.archives import find_archives
    from afteraction.cli.classify_run import ClassifyRun, read_previous

    request = attrs.evolve(
        choice.request(settings, names or None), validate_only=validate_only, retry_boundaries=retry_boundaries
    )
    archives = find_archives(paths, settings.plugins.adapters)
    run = ClassifyRun(request, budget, read_previous(previous) if previous else {})
    if not run.run(workers.read(archives, settings, fingerprint=True), len(archives)):
        raise SystemExit(1)
