"""The default judge: a small trained model that runs in-process."""

from __future__ import annotations

import afteraction


@afteraction.hookimpl
def afteraction_judges() -> list[afteraction.Judge]:
    from afteraction_embedded.judge import EmbeddedJudge

    return [EmbeddedJudge()]
