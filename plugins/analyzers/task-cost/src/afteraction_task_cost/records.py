"""What is kept of a session once its log is closed. It holds no text, and the report's store saves it as it is."""

from msgspec import Struct

REVISION = 1  # raise it when the same session and rows would give another record


class Spend(Struct, omit_defaults=True, gc=False):
    """The part of a task's model calls that shares a model, a role and a way of being priced."""

    model: str | None = None
    effort: str | None = None
    delegated: bool = False  # by a subagent
    measured: bool = True  # False if the log gives these calls neither dollars nor input tokens
    calls: int = 0
    input_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_1h_tokens: int | None = None
    output_tokens: int | None = None
    nano_aiu: int | None = None
    seconds: float | None = None
    recorded_usd: float | None = None
    listed_usd: float | None = None  # at list prices, where nothing is recorded and the model is known


class TaskRecord(Struct, omit_defaults=True, gc=False):
    first_turn: int  # 0 for work that no prompt asked for
    last_turn: int
    anchor: str | None = None  # the id of the event that opens it
    key: int | None = None  # of that event, the same in every copy
    started: float | None = None
    seconds: float | None = None
    tool_calls: int = 0
    spends: list[Spend] = []
    shared: bool = False  # some of its usage is a share of a total that covers other tasks too
    labels: dict[str, dict[str, str]] = {}  # by classifier
    reactions: int = 0  # prompts after its work whose sentiment was judged
    annoyed: int = 0


class Coverage(Struct, omit_defaults=True, gc=False):
    """What came of one classifier's rows."""

    version: int
    models: list[str] = []  # the judge's; none if the classifier answered alone
    success: int = 0
    declined: int = 0
    failed: int = 0
    abandoned: int = 0
    not_applicable: int = 0  # declined because there was nothing to classify


class SessionRecord(Struct, omit_defaults=True, gc=False):
    id: str
    format: str
    source: str = ""
    agent: str | None = None
    model: str | None = None
    project: str | None = None
    job: str | None = None
    benchmark_task: str | None = None
    reward: float | None = None
    usage_complete: bool = True
    tasks: list[TaskRecord] = []
    coverage: dict[str, Coverage] = {}  # by classifier
    judge: str | None = None
    price_list: str = ""
    priced_on: str = ""
    warnings: dict[str, int] = {}
    # The rest is set for one report, and never stored.
    log_deleted: bool = False
    outdated: list[str] = []  # classifiers whose rows are from another judge or version, and so do not count
    gates: dict[int, bool] = {}  # whether they passed, by task number; 0 is the whole session

    @property
    def unfinished(self) -> int:
        return sum(rows.failed + rows.abandoned for rows in self.coverage.values())
