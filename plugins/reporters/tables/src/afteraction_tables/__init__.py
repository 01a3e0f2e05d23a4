"""A report as JSON, Markdown, CSV or Parquet."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_reporters() -> list[afteraction.Reporter]:
    from afteraction_tables import data, markdown

    return [
        afteraction.Reporter(name="json", render=data.render_json, suffix=".json"),
        afteraction.Reporter(name="markdown", render=markdown.render, suffix=".md"),
        afteraction.Reporter(name="csv", render=data.render_csv, suffix=".csv"),
        afteraction.Reporter(name="parquet", render=data.render_parquet, suffix=".parquet"),
    ]
