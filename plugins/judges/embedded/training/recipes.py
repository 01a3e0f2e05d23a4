"""What each shipped head reads. Replies get only cheap views: the encoder's time goes to the user's words."""

from itertools import product

import attrs
from afteraction_embedded.head import Feature

COVERAGE = 0.77


@attrs.frozen
class Recipe:
    features: list[Feature]
    penalty: float = 1.0
    background_weight: float = 0.3
    coverage: float = COVERAGE


def _views(field: str, *views: str, weight: float = 1.0) -> list[Feature]:
    return [Feature(view, (field,), weight) for view in views]


RECIPES = {
    "user_message_sentiment": Recipe(_views("prompt", "meaning", "words"), penalty=0.5, coverage=0.85),
    "task_completion_criteria": Recipe(_views("prompt", "meaning", "size"), penalty=3),
    "turn_splitting": Recipe(
        [
            *_views("prompt", "meaning", "size"),
            Feature("likeness", ("prompt", "earlier_prompts")),
            *(Feature("overlap", pair) for pair in product(["prompt", "reply"], ["earlier_prompts", "previous_reply"])),
        ],
        penalty=3,
        background_weight=0.2,
    ),
    "requested_task_demand": Recipe(_views("request", "meaning", "words", "size"), penalty=2),
    "task_taxonomy": Recipe(
        [
            *_views("request", "meaning", "gist", "words"),
            *_views("first_reply", "gist", weight=0.7),
            *_views("later_prompts", "gist", weight=0.5),
        ],
        penalty=0.5,
    ),
    "session_taxonomy": Recipe([*_views("request", "meaning", "gist"), *_views("later_prompts", "meaning")]),
    # The numbers are weighed by task_outcome.signals.json, as few labelled tasks have tool calls.
    # The reply is left out: how sure it sounds ranks benchmark runs the wrong way round.
    "task_outcome": Recipe(_views("next_prompt", "meaning"), background_weight=0.2, coverage=1),
}
