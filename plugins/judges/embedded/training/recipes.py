"""What each shipped head reads. Of a reply, the encoder gets only keywords: its time goes to the user's words."""

from collections.abc import Callable

import attrs
from afteraction_embedded.head import Feature
from turns import Conversation, ended_at_rebukes

COVERAGE = 0.79  # of the real turns; on those of other people it has been up to 8 points less


@attrs.frozen
class Recipe:
    features: list[Feature]
    penalty: float = 1.0
    background_weight: float = 0.3
    written: str = "*"  # the files in examples/ that join the background
    relabel: Callable[[Conversation], Conversation] = lambda conversation: conversation
    most_background: int = 12_000  # the encoder has seen them all, and more would only slow the fit
    coverage: float = COVERAGE


def _views(field: str, *views: str, weight: float = 1.0) -> list[Feature]:
    return [Feature(view, (field,), weight) for view in views]


RECIPES = {
    "user_message_sentiment": Recipe(_views("prompt", "meaning", "words"), penalty=0.5, coverage=0.83),
    # The other files call too many corrections satisfied.
    "task_completion_criteria": Recipe(
        _views("prompt", "meaning", "size"), penalty=5, background_weight=1, written="reactions-*"
    ),
    # Written replies are tidier than real ones, so real turns must settle what the context counts for.
    "turn_splitting": Recipe(
        [
            *_views("prompt", "meaning", "size"),
            *_views("earlier_prompts", "size"),
            Feature("continuity", ("prompt", "reply", "earlier_prompts", "previous_reply"), 2),
            *(Feature("overlap", ("prompt", field)) for field in ("earlier_prompts", "previous_reply")),
        ],
        penalty=2,
        background_weight=0.04,
    ),
    "requested_task_demand": Recipe(
        [*_views("request", "meaning", "size"), *_views("request", "words", weight=0.7)],
        penalty=4,
        background_weight=0.5,
        coverage=0.84,
    ),
    "task_taxonomy": Recipe(
        [
            *_views("request", "meaning"),
            *_views("request", "gist", weight=0.7),
            *_views("first_reply", "topic", weight=0.5),
            *_views("first_reply", "gist", weight=0.7),
            *_views("later_prompts", "gist", weight=0.5),
        ],
        background_weight=0.5,
    ),
    "session_taxonomy": Recipe([*_views("request", "meaning", "gist"), *_views("later_prompts", "meaning")]),
    # The numbers are weighed by task_outcome.signals.json, as few labelled tasks have tool calls.
    # The reply is left out: how sure it sounds ranks benchmark runs the wrong way round.
    "task_outcome": Recipe(
        _views("next_prompt", "meaning", "size"), penalty=2, background_weight=1, relabel=ended_at_rebukes, coverage=1
    ),
}
