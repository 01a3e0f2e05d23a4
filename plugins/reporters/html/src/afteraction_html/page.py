"""Filling the template. Styles, scripts and data all go inside the page, which may load nothing else."""

import base64
import hashlib
from importlib import resources

from afteraction.cli.output import printable
from afteraction.findings import Findings
from afteraction_task_cost import wording
from afteraction_task_cost.wording import Figures

_OUTCOMES = {"succeeded": "Succeeded", "partially_succeeded": "In part", "failed": "Failed", "abandoned": "Abandoned"}
_TASK_FIELDS = (
    *("started", "agent", "model", "effort", "project", "benchmark_task", "kind", "demand", "outcome", "evidence"),
    *("basis", "frustrated", "usd", "fully_priced", "lower_bound", "share_of_total", "estimated_usd", "seconds"),
    *("session", "task", "source", "event_id", "first_turn", "last_turn", "input_tokens", "output_tokens"),
    *("subagent_usd", "reward", "log_deleted", "labels"),
)


def render(findings: Findings) -> str:
    import jinja2
    from markupsafe import Markup
    from plotly.offline import get_plotlyjs  # type: ignore[import-untyped,unused-ignore]

    def asset(name: str) -> str:
        return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")

    def shown(value: object) -> object:
        return printable(value) if type(value) is str else value

    scripts = [get_plotlyjs(), "\n".join(map(asset, ("charts.js", "tasks.js")))]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, finalize=shown)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(asset("page.html")).render(
        report=findings,
        totals=findings["totals"],
        say=wording,
        data={
            **{name: [_point(group) for group in findings[name]] for name in ("groups", "kinds", "weeks")},
            "outcomes": _OUTCOMES,
            "fields": _TASK_FIELDS,
            "tasks": [[task[field] for field in _TASK_FIELDS] for task in findings["tasks"]],
        },
        style=Markup(asset("page.css")),
        scripts=map(Markup, scripts),
        allowed=" ".join(
            f"'sha256-{base64.b64encode(hashlib.sha256(each.encode()).digest()).decode()}'" for each in scripts
        ),
    )


def _point(group: Figures) -> Figures:
    """What the charts need of a group."""
    strata = {
        evidence: {
            **each,
            "text": f"{wording.rate(each['rate'])} succeeded",
            "cost": wording.cost(each["usd_per_success"]),
        }
        for evidence, each in group["success"].items()
    }
    model = group["key"].get("model")
    return {"name": printable(group["name"]), "model": model and printable(model.rpartition("/")[2]), "success": strata}
