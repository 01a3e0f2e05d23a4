"""What Harbor keeps beside a trajectory."""

from pathlib import Path

from afteraction import SessionBuilder


def trial_files(trajectory: Path) -> list[Path]:
    return []


def read_trial(trajectory: Path, builder: SessionBuilder) -> None:
    pass
