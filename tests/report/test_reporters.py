"""Every format shows the same figures, and names stay text in each. The HTML is tested in Chromium."""

import csv
import io
import itertools
import json
import re
import shutil

import pyarrow.parquet
import pytest
from afteraction import Plugins
from afteraction_task_cost import wording
from afteraction_task_cost.findings import analyze
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from programs import require
from report_kit import record
from rich.cells import cell_len

HOSTILE = [
    "</script><img src=x onerror='window.hacked=1'>",
    "<a href='https://example.invalid'>link</a><b>bold</b>",
    '=HYPERLINK("x")',
    " +1;@SUM(A1)",
    "\x1b[31mred\x1b]0;title\x07\x9b\u202e\nline",
    "[bold]rich[/] | *md* `code` [x](y) ![z](w) {{ 7*7 }} &amp;",
    "模型" * 40,
]
FORMATS = ("terminal", "html", "json", "markdown", "csv", "parquet")


def render(name, findings):
    content = Plugins().reporter(name).render(findings)
    return content.decode() if isinstance(content, bytes) and name != "parquet" else content


@pytest.fixture(scope="module")
def hostile():
    """Each name is a model's and a project's, and the first ones win on both measures."""
    return analyze(
        [
            record(f"{name}{n}", (rank == 0 or n % 3 == 0, 1 + rank + n / 100), model=name, project=name, kind=name)
            for rank, name in enumerate(HOSTILE)
            for n in range(6)
        ],
        by=["model"],
        skipped=[{"source": HOSTILE[0], "reason": "unreadable", "detail": HOSTILE[4]}],
    )


def many(tasks):
    return analyze(
        record(
            f"s{n}",
            *[((n + k) % 3 < 2, 0.1 + n % 17 + k) for k in range(min(tasks, 5))],
            model=f"model-{n % 12}",
            project=f"project-{n % 4}",
            basis=("checks", "claim_only")[n % 5 == 4],
            reward=1 if n % 7 == 6 else None,
        )
        for n in range(-(-tasks // 5))
    )


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_takes_an_empty_report(name):
    assert render(name, analyze([]))


@pytest.mark.parametrize("name", ["terminal", "json", "markdown", "csv"])
def test_no_control_character_reaches_a_terminal(hostile, name):
    assert not re.search("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]", render(name, hostile))


@pytest.mark.parametrize(("columns", "lines"), [(80, 24), (120, 30), (200, 60)])
def test_the_summary_fits_one_screen(hostile, monkeypatch, columns, lines):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("LINES", str(lines))
    for findings in (hostile, many(1), many(1000)):
        summary = render("terminal", findings).splitlines()
        assert len(summary) < lines
        assert max(map(cell_len, summary)) <= columns
    for evidence, stratum in findings["totals"]["success"].items():
        (line,) = [line for line in summary if line.startswith(evidence.title())]
        assert f"{stratum['rate']['value']:.0%}" in line
        assert f"${stratum['usd_per_success']['value']:.2f}" in line


def test_terminal_markup_stays_text(hostile, monkeypatch):
    monkeypatch.setenv("COLUMNS", "130")
    assert "[bold]rich[/]" in render("terminal", hostile)


def test_markdown_names_stay_text(hostile):
    tokens = MarkdownIt("commonmark").enable("table").parse(render("markdown", hostile))
    cells = [token.children for before, token in itertools.pairwise(tokens) if before.type == "td_open"]
    assert {child.type for cell in cells for child in cell} == {"text"}
    texts = {"".join(child.content for child in cell) for cell in cells}
    assert {name.strip() for name in HOSTILE if name.isprintable()} <= texts


def test_csv_holds_no_formula(hostile):
    rows = list(csv.DictReader(io.StringIO(render("csv", hostile))))
    assert not [cell for row in rows for cell in row.values() if cell.strip().startswith(tuple("=+-@"))]
    assert '\'=HYPERLINK("x")' in {row["project"] for row in rows}
    assert sum(float(row["usd"]) for row in rows) == pytest.approx(hostile["totals"]["usd"])


def test_json_and_parquet_keep_names_and_types(hostile):
    assert json.loads(render("json", hostile)) == hostile
    table = pyarrow.parquet.read_table(io.BytesIO(render("parquet", hostile)))
    assert set(table["model"].to_pylist()) == set(HOSTILE)
    assert table["task_outcome.outcome"].to_pylist() == [task["outcome"] for task in hostile["tasks"]]
    assert [str(table.schema.field(name).type) for name in ("usd", "aiu", "task")] == ["double", "double", "int64"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    require(chromium, "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a report offline. Any error, refused load or request fails the test."""
    problems = []

    def open_page(findings, width=1280, **options):
        file = tmp_path / "report.html"
        file.write_text(render("html", findings), encoding="utf-8", newline="")
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url == file.as_uri() or problems.append(request.url))
        page.set_default_timeout(60_000)
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert problems == []


@pytest.mark.parametrize(("tasks", "width", "scheme"), [(1, 375, "light"), (5000, 375, "dark"), (5000, 1440, "light")])
def test_the_page_draws_its_charts_within_the_window(open_page, tasks, width, scheme):
    page = open_page(many(tasks), width, color_scheme=scheme)
    for chart in ("kinds", "frontier", "weekly-rate", "weekly-cost"):
        assert page.locator(f"#{chart} .point").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("#tasks .task").count() == min(tasks, 25)
    red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (red < 50) == (scheme == "dark")


def test_the_table_sorts_filters_and_points_back_to_the_log(open_page):
    findings = many(5000)
    page = open_page(findings)

    def cells(column):
        return page.locator(f"#tasks .task td:nth-child({column})").all_inner_texts()

    assert cells(8)[0] == "$20.10"
    page.click("#tasks th >> text=Cost")
    assert cells(8)[0] == "$0.10"
    page.select_option("[name=project]", "project-1")
    page.select_option("[name=outcome]", "failed")
    expected = [task for task in findings["tasks"] if (task["project"], task["outcome"]) == ("project-1", "failed")]
    page.click("[data-step='1']")
    assert f"26–50 of {len(expected)}." in page.inner_text("[role=status]")
    assert (set(cells(4)), set(cells(6))) == ({"project-1"}, {"Failed"})
    page.fill("[name=search]", "S101.json event-1")
    page.click("#tasks .task")
    assert {"s101.json", "s101", "event-1"} <= set(page.locator(".detail dd").all_inner_texts())

    page.fill("[name=search]", "s101.json #1 task_outcome.outcome=failed")
    assert cells(10) == ["s101 #1"]

    page.click("[data-evidence=verified]")
    assert page.locator("section[data-panel]:visible").get_attribute("data-panel") == "verified"
    assert set(page.evaluate("document.getElementById('weekly-rate').data[0].y")) == {1}


def test_names_stay_text_in_the_page_and_its_charts(open_page, hostile):
    page = open_page(hostile)
    page.click("#tasks .task")
    position = [group["name"] for group in hostile["groups"]].index(HOSTILE[0])
    page.evaluate("n => Plotly.Fx.hover('frontier', [{curveNumber: 2, pointNumber: n}])", position)
    assert "</script><img" in page.text_content("#frontier .hovertext")
    assert page.locator("main img, main svg a, [data-panel] th b, #tasks b").count() == 0
    assert page.evaluate("window.hacked") is None
    assert {name for name in HOSTILE if name.isprintable()} <= set(page.locator("[data-panel] th").all_text_contents())
    assert "<a href=" in page.text_content("#kinds")


def test_a_token_count_rounds_into_the_next_unit():
    counts = (None, 999, 1000, 999_400, 999_600, 999_600_000)
    assert list(map(wording.tokens, counts)) == ["–", "999", "1.0k", "999k", "1.0M", "1.0B"]


def test_a_page_without_tasks_works(open_page):
    assert "No task matches" in open_page(analyze([])).inner_text("#tasks")
