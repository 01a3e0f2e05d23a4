"""The Agent Trajectory Interchange Format, versions 1.0 to 1.8."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_adapters() -> list[afteraction.Adapter]:
    from afteraction_atif.adapter import AtifAdapter

    return [AtifAdapter()]
