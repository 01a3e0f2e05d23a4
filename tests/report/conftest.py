import json

import pytest
from afteraction.cli.main import shell
from click.testing import CliRunner
from report_kit import KEYWORD


@pytest.fixture
def findings_of(tmp_path, monkeypatch):
    """Runs `afteraction report` in this process, which saves loading the price list each time."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(shell, ["report", *map(str, arguments), "--format", "json"], catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.fixture
def report(findings_of):
    """The findings, judged by keywords."""
    return lambda *arguments, **options: findings_of(*KEYWORD, *arguments, **options)
