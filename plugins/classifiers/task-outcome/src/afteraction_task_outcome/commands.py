"""What a shell command is for: checking the work, changing it, or only looking."""

import re
from typing import Literal

from afteraction.session import ToolCall

Purpose = Literal["tests", "build", "run"]  # `build` takes in linters and type checkers; `run` is any other program

# Where a program's name can stand: after an operator, and after whatever only launches it.
_START = (
    r"(?:^|[;&|(\n]|\[…\])[ \t]*"
    r"(?:(?:\w+=\S*|sudo|time|env|timeout \S+|npx|bunx|uvx|xvfb-run|[\w./~-]*python[\d.]* -m|php"
    r"|(?:uv|poetry|pipenv|pdm|hatch|bundle|pnpm|yarn|npm|conda|mise) (?:run|exec)|pnpm|yarn|-[\w=-]+) )*"
    r"(?:[\w.~/\\-]*[/\\])?"
)
_TASK_RUNNERS = (
    r"(?:go|cargo|dotnet|mvnw?|gradlew?|npm|pnpm|yarn|bun|deno|make|just|task|mise|rake|rails|mix|sbt|swift|zig|dart"
    r"|flutter|bazel(?:isk)?|meson|ninja|stack|cabal|lein|dune|lake|composer|artisan|manage\.py|ng|nx|turbo|xcodebuild"
    r"|forge|helm|terraform|gulp|node(?= --test))(?:\.\w{3})?(?: [^\s;&|]+){0,4}? (?:--|\S*:)?"
)
_TESTS = re.compile(
    rf"{_START}(?:(?:py\.?test|unittest|nose2|tox|nox|jest|vitest|mocha|ava|karma|jasmine|playwright test|cypress run"
    r"|rspec|phpunit|pest|ctest|bats|prove|busted|gotestsum|ginkgo|Invoke-Pester|run_?tests(?:\.\w+)?|test\.sh)"
    rf"|(?:python[\d.]* )?(?:{_TASK_RUNNERS}(?:tests?|nextest|spec|e2e|verify)|\S*runtests\.py))(?![\w./=-])"
    r"|\bmake check\b",
    re.ASCII,
)
_BUILD = re.compile(
    rf"{_START}(?:mypy|pyright|ruff check|flake8|pylint|compileall|py_compile|tsc|vue-tsc|eslint|biome check|rubocop"
    r"|phpstan|golangci-lint|staticcheck|shellcheck|gcc|g\+\+|cc|clang(?:\+\+)?|javac|kotlinc|rustc|ghc|coqc|msbuild"
    r"|verilator|iverilog|pdflatex|make|ninja|cmake --build|docker build|(?:vite|next) build|pre-commit run"
    rf"|{_TASK_RUNNERS}(?:build|check|vet|lint|clippy|compile|type-?check|package|assemble|analyze|validate))(?![\w./=])",
    re.ASCII,
)
_RUN = re.compile(
    r"(?:^|[;&|(\n])[ \t]*(?:timeout \S+ )?(?:\./\S|(?:\S*/)?(?:python[\d.]*|node|ruby|Rscript|java|php|bash|sh) "
    r"(?!-m (?:pip|venv)|--?[vV])|(?:go|cargo|dotnet|uv) run )"
)
_NOT_A_CHECK = re.compile(r"--(?:version|help|collect-only|list)\b|\b(?:install|clean)\s*$|&\s*$|git stash(?! pop)")
_READS_SOURCE = re.compile(r"(?:cd \S+ ?(?:&&|;) ?)?(?:git|gh|grep|rg|sed|cat|head|nl|ls|find|diff|Get-Content)\b")
_REDIRECT = re.compile(r"(?:(?:\b(?:cat|echo|printf)\b[^\n;&|]*?|['\"]) ?(?<!\d)>>?|\btee(?: -a)? ) ?([\w./~-]+)")
_CHANGES = re.compile(
    r"\b(?:sed|perl) (?:-\w+ )?-\w*i\b|\.write(?:_text|FileSync)?\(|\bgit (?:apply|am|cherry-pick|merge|revert)\b"
    r"|\bpatch -p|\b(?:Set-Content|Out-File)\b"
)
_ACTS = re.compile(
    r"\b(?:mv|cp|rm|mkdir|touch|chmod|ln|tar|unzip|install|add|commit|push|checkout|rebase|create|apply|deploy)\b"
)
_HARMLESS_PATH = re.compile(r"^/(?:tmp|dev)/|\.(?:md|mdx|rst|txt|log|out)$|(?:^|/)\.gitignore$", re.IGNORECASE)


def purpose_of(command: str) -> Purpose | None:
    if _NOT_A_CHECK.search(command):  # a run under `git stash` is of the code before the work
        return None
    if _TESTS.search(command):
        return "tests"
    if _BUILD.search(command):
        return "build"
    return "run" if _RUN.search(command) and not _CHANGES.search(command) else None


def only_reads(command: str) -> bool:
    """What such a command prints may look like a test report, and is not one."""
    return bool(_READS_SOURCE.match(command)) and not re.search(r"\.(?:log|out)\b|/tmp/", command)


def changes_code(call: ToolCall) -> bool:
    """Whether a check that ran before this call no longer speaks for the work."""
    if call.ok is False:
        return False
    paths = call.paths or (_REDIRECT.findall(call.command) if ">" in call.command or "tee" in call.command else ())
    return any(not _HARMLESS_PATH.search(path) for path in paths) or bool(_CHANGES.search(call.command))


def may_change_anything(call: ToolCall) -> bool:
    if call.ok is False:
        return False
    command = call.command
    acts = _REDIRECT.search(command) or _CHANGES.search(command) or _ACTS.search(command) or _RUN.search(command)
    return bool(call.paths or call.lines_added or call.lines_removed or acts)


def submits(command: str) -> bool:
    """SWE-agent and mini-swe-agent end a run with a shell command."""
    return command.strip() == "submit" or "_FINAL_OUTPUT" in command
