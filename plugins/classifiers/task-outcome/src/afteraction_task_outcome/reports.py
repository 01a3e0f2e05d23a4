"""Reading the end of what a test runner, compiler or linter printed."""

from afteraction_task_outcome.patterns import any_of

TESTS_FAILED = any_of(
    r"\b[1-9]\d* (?:tests? |specs? |examples? )?(?:failed|failing|failures?|FAILED)\b",  # pytest, Jest, RSpec, cargo
    r"\b(?:Failed|Failures|Errors|failures|errors|FAILED|Failing)[:=] *[1-9]",  # dotnet, JUnit, PHPUnit, unittest
    r"^ *(?:--- )?FAIL(?:ED|URES!)?\b|^ *not ok \d|^(?:#|ℹ) fail [1-9]|^ *[1-9]\d* fail$",  # Go, TAP, Node, Bun
    r"\b[1-9]\d* errors? (?:in [\d.]+s|during collection)|^ERROR \S+\.py|\[  FAILED  \]|\*\* TEST FAILED",
    r"test result: FAILED|[Ss]ome tests failed|^(?:error: )?[Tt]ests? failed|^Result: FAIL",
)
TESTS_PASSED = any_of(
    r"\b[1-9]\d* (?:tests? |specs? )?(?:passed|passing)\b|^ *[1-9]\d* pass$|^(?:#|ℹ) pass [1-9]",
    r"\b[1-9]\d* (?:examples?|tests?|specs?|assertions), (?:with )?0 failures|Tests run: [1-9]\d*, Failures: 0",
    r"^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?! \[no tests)|^(?:--- )?PASS\b",
    r"^Ran [1-9]\d* tests? in \S+\s+OK|^OK \(\d+ test",
    r"\bPassed: +[1-9]|\[  PASSED  \]|\*\* TEST SUCCEEDED",
    r"(?i:\ball (?:\d+ )?tests (?:passed|successful))|^DONE \d+ tests",
)
BROKEN = any_of(
    r"\berror(?:\[E\d+\]| [A-Z]{2,3}\d{3,5})?: |^\S+\.go:\d+:\d+: |\bBUILD FAIL|\b[Bb]uild (?:failed|FAILED)",
    r"^make(?:\[\d+\])?: \*\*\*|^npm (?:ERR!|error)|ELIFECYCLE|\bFound [1-9]\d* errors?|\([1-9]\d* errors?,",
    r"\b[1-9]\d* Error\(s\)|[Ff]ailed to compile|undefined reference to|Code style issues|^Would reformat",
)
CRASHED = any_of(
    r"^Traceback \(most recent|^[\w.]*(?:Error|Exception)(?:: |$)|^panic: |panicked at|^Exception in thread",
    r"Segmentation fault|\(core dumped\)",
)
BUILT = any_of(
    r"BUILD SUCCESS|\b[Bb]uild succeeded|^ *Finished .{0,60}target|[Cc]ompiled successfully|\bbuilt in \d",
    r"^Success: no issues|^All checks passed|\b0 (?:errors|issues)\b",
)
DID_NOT_RUN = any_of(
    r"command not found|: not found$|is not recognized as|No module named '?(?:pytest|mypy|ruff|flake8|tox)\b",
    r"[Mm]issing script|no tests ran|No tests? (?:files )?found|^Ran 0 tests|No rule to make target|\btimed out\b",
    r"^Process running with session|running in (?:the )?background|user doesn't want to proceed",
)


def may_report_tests(output: str) -> bool:
    """Far quicker than the patterns, and most output does not."""
    lowered = output.lower()
    return any(word in lowered for word in ("pass", "fail", "ok ", "test"))
