"""What Harbor keeps beside a trajectory: the trial's result, and the trajectories of its other steps."""

import contextlib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afteraction import AfteractionError, SessionBuilder
from afteraction.adapter import path_inside
from afteraction.builder import as_name, parse_time
from afteraction.files import plain_name, read_json
from afteraction.reading import UnknownFormat
from afteraction.session import Trial
from afteraction.tools import as_object

# Where a verifier gives several scores, the one that says pass or fail.
_REWARD_NAMES = ("reward", "score_binary", "resolved", "success", "score")
_TRIAL_FILES = ("result.json", "agent/result.json", "verifier/reward.json", "verifier/reward.txt")


def is_trial_result(record: Mapping[str, Any]) -> bool:
    return "task_name" in record and "verifier_result" in record


def _trial_folder(trajectory: Path) -> Path | None:
    agent_folder = trajectory.absolute().parent
    if agent_folder.name != "agent":
        return None
    return agent_folder.parents[2] if agent_folder.parent.parent.name == "steps" else agent_folder.parent


def later_steps(trajectory: Path) -> list[Path]:
    """In a trial of several steps, the first one's trajectory stands for them all."""
    trial = _trial_folder(trajectory)
    if trial is None or trajectory.absolute().parent.parent == trial:
        return []
    names: list[str] = []
    with contextlib.suppress(AfteractionError):
        result = path_inside(trial, "result.json")
        steps = as_object(result and read_json(result)).get("step_results")
        names = [str(as_object(step).get("step_name")) for step in steps] if isinstance(steps, list) else []
    names += sorted(folder.name for folder in (trial / "steps").iterdir())
    files = [
        path
        for name in dict.fromkeys(names)
        if (path := path_inside(trial, f"steps/{name}/agent/{plain_name(trajectory)}"))
    ]
    return files[1:] if files and files[0].samefile(trajectory) else []


def trial_files(trajectory: Path) -> list[Path]:
    trial = _trial_folder(trajectory)
    return [file for name in _TRIAL_FILES if trial and (file := path_inside(trial, name))]


def read_trial(trajectory: Path, builder: SessionBuilder) -> None:
    """Call this after the trajectory is read. A damaged result costs the trial its reward, not its session."""
    trial = _trial_folder(trajectory)
    files = trial_files(trajectory)
    if trial is None or not files:
        return

    def read(stem: str) -> Any:
        file = next((file for file in files if plain_name(file).startswith(f"{stem}.")), None)
        try:
            return read_json(file) if file else None
        except AfteractionError:
            builder.warn("trial_result_unreadable")
            return None

    result = as_object(read("result"))
    verifier = as_object(result.get("verifier_result"))
    stated = _reward(verifier.get("rewards") or verifier.get("scores"))
    in_file = _reward(read("reward"))
    if stated is not None and in_file is not None and not math.isclose(stated, in_file, abs_tol=1e-3):
        builder.warn("reward_file_disagrees")

    session, execution = builder.session, as_object(result.get("agent_execution"))
    session.trial = Trial(
        task=as_name(result.get("task_name")),
        job=as_name(as_object(result.get("config")).get("job_id")) or trial.parent.name,
        reward=in_file if stated is None else stated,
    )
    session.started, session.ended = (parse_time(execution.get(key)) for key in ("started_at", "finished_at"))
    agent = as_object(result.get("agent_info"))
    session.agent = session.agent or as_name(agent.get("name"))
    session.model = session.model or as_name(as_object(agent.get("model_info")).get("name"))
    for call in session.model_calls:
        call.model = call.model or session.model


def read_lone_result(result: Path | None, builder: SessionBuilder) -> None:
    """A trial that crashed before it wrote a trajectory still counts, or success rates would be flattered."""
    if result is None or plain_name(result) != "result.json" or _has_trajectory(result.absolute().parent):
        raise UnknownFormat("a Harbor trial's result; name the trial's folder, or its agent/trajectory.json")
    builder.usage_missing("trajectory_missing")
    read_trial(result.parent / "agent/trajectory.json", builder)


def _has_trajectory(trial: Path) -> bool:
    return trial.name == "agent" or any(any(trial.glob(f"{place}agent/traj*.json*")) for place in ("", "steps/*/"))


def _reward(value: object) -> float | None:
    if isinstance(value, dict):
        names = [name for name in _REWARD_NAMES if name in value] or (list(value) if len(value) == 1 else [])
        value = value[names[0]] if names else None
    return float(value) if isinstance(value, int | float) and abs(value) < 1e15 else None
