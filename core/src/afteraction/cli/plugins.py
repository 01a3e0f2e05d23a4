"""`afteraction plugins`."""

from typing import Any

import click

from afteraction.cli.options import with_settings
from afteraction.cli.output import print_json_line, printable
from afteraction.config import Settings
from afteraction.errors import AfteractionError
from afteraction.plugins import KINDS


def _details(kind: str, thing: Any) -> str:
    if kind == "judge":
        return "remote" if thing.remote else "local"
    if kind != "classifier":
        return ""
    notes = {
        thing.scope: True,
        "splits tasks": thing.opens_task,
        "needs tasks": thing.needs_tasks,
        f"after {', '.join(thing.depends_on)}": thing.depends_on,
        "only when selected": thing.by_name_only,
    }
    return "; ".join(note for note, applies in notes.items() if applies)


@click.command("plugins")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@with_settings
def list_plugins(settings: Settings, as_json: bool) -> None:
    """List what is installed, with classifiers in running order."""
    from afteraction.planning import plan

    plugins, order = settings.plugins, []
    try:
        order = [classifier.name for classifier in plan(plugins)]
        for kind in KINDS:
            plugins.all(kind)
    except AfteractionError as error:
        plugins.problems.append(str(error))
    listing = {
        f"{kind}s": [
            {"name": name, "plugin": offer.plugin, "details": _details(kind, offer.thing)}
            for name in dict.fromkeys([*(order if kind == "classifier" else ()), *plugins.offers(kind)])
            for offer in plugins.offers(kind)[name]
        ]
        for kind in KINDS
    }
    if as_json:
        print_json_line({**listing, "problems": plugins.problems})
    else:
        for heading, entries in listing.items():
            if entries:
                click.secho(heading.title() + (", in running order" if heading == "classifiers" else ""), bold=True)
            for entry in entries:
                print(printable("  {name:26} from {plugin:26} {details}".format(**entry).rstrip()))
    if plugins.problems:
        raise SystemExit(1)
