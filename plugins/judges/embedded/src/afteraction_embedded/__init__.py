"""The default judge: a small trained model that runs in-process."""

from afteraction import Judge, hookimpl


@hookimpl
def afteraction_judges() -> list[Judge]:
    from afteraction_embedded.judge import EmbeddedJudge

    return [EmbeddedJudge()]
