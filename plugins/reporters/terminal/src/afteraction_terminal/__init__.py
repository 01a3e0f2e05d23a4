"""A report on one screen."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_reporters() -> list[afteraction.Reporter]:
    from afteraction_terminal.summary import render

    return [afteraction.Reporter(name="terminal", render=render, suffix=".txt")]
