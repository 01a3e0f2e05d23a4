"""`afteraction evaluate` and `afteraction train`."""

from pathlib import Path

import click
from afteraction.cli.options import Budget, Command, JudgeChoice, with_budget, with_judge, with_settings
from afteraction.cli.output import print_json_line, warn
from afteraction.config import Settings


def _shared_options(command: Command) -> Command:
    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    for option in (
        with_settings,
        with_budget(retries=2),
        with_judge,
        click.option("--json", "as_json", is_flag=True, help="Print JSON."),
        click.option("--logs", type=folder, help="Where `source` paths start. Default: the labels' folder, or here."),
        click.argument("labels", nargs=-1, required=True, type=file),
    ):
        command = option(command)
    return command


@click.command()
@click.option("--classifier", "names", multiple=True, metavar="NAME", help="Default: all that have labels. Repeatable.")
@_shared_options
def evaluate(
    labels: tuple[Path, ...],
    names: tuple[str, ...],
    logs: Path | None,
    as_json: bool,
    choice: JudgeChoice,
    budget: Budget,
    settings: Settings,
) -> None:
    """Score a judge against labels.

    LABELS are CSV or JSON Lines files, or the output of `classify`. The exit status is 1 if a log was skipped or a
    judge call failed.
    """
    from afteraction_learn.scoring import score
    from afteraction_learn.study import Study
    from afteraction_learn.tables import print_scores

    study = Study(labels, logs, names, choice.request(settings, names), budget)
    cases = study.run(ask=True)
    if budget.dry_run:
        study.print_dry_run()
        return
    scores = [score(name, each) for name, each in cases.items()]
    if as_json:
        print_json_line({"schema_version": 1, "judge": study.judge, "classifiers": scores, "skipped": study.skipped})
    else:
        print_scores(study.judge, scores)
    if study.skipped or any(case.judgment and case.judgment.unfinished for each in cases.values() for case in each):
        raise SystemExit(1)


@click.command()
@click.option("--classifier", "names", multiple=True, required=True, metavar="NAME", help="What to learn. Repeatable.")
@click.option(
    "--coverage",
    type=click.FloatRange(0, 1, min_open=True),
    help="The share of units to answer; the least sure are declined. Default: 0.8, or more if it is easy.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save in this folder, for use with AFTERACTION_HEADS. Default: where the judge looks.",
)
@_shared_options
def train(
    labels: tuple[Path, ...],
    names: tuple[str, ...],
    coverage: float | None,
    output: Path | None,
    logs: Path | None,
    as_json: bool,
    choice: JudgeChoice,
    budget: Budget,
    settings: Settings,
) -> None:
    """Teach the embedded judge a classifier from labels.

    LABELS are CSV or JSON Lines files, or the output of `classify`. --judge is asked only for what the labels leave
    open: task boundaries, and the rows that the classifier depends on.
    """
    import attrs
    from afteraction.classifier import MIN_KAPPA
    from afteraction_embedded.head import save_head

    from afteraction_learn.study import Study
    from afteraction_learn.tables import print_training
    from afteraction_learn.training import fit

    study = Study(labels, logs, names, choice.request(settings, names), budget)
    cases = study.run(ask=False)
    if budget.dry_run:
        study.print_dry_run()
        return
    # Nothing is saved until all have been fitted, so that a refusal changes nothing.
    heads = [fit(settings.plugins.classifier(name), each, coverage) for name, each in cases.items()]
    trained = [
        {
            "classifier": head.classifier,
            "file": str(save_head(head, output)),
            "agreement": [attrs.asdict(each) for each in head.agreement],
        }
        for head in heads
    ]
    if as_json:
        print_json_line({"schema_version": 1, "classifiers": trained, "skipped": study.skipped})
    else:
        print_training(trained, in_use=output is None)
    for head in heads:
        if poor := [each.label for each in head.agreement if each.kappa < MIN_KAPPA]:
            warn(
                f"{head.classifier}: agreement on {', '.join(poor)} is too low to rely on. "
                "Label more units, above all of the rarer values, or keep to a language model."
            )
    if study.skipped:
        raise SystemExit(1)
