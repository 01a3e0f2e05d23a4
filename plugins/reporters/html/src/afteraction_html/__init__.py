"""A report as one HTML file that works offline."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_reporters() -> list[afteraction.Reporter]:
    from afteraction_html.page import render

    return [afteraction.Reporter(name="html", render=render, suffix=".html")]
