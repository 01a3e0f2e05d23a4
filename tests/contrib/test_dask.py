"""The dask executor, with a real scheduler and worker processes on loopback."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from afteraction import Plugins
from afteraction.archives import Archive
from judge_server import JudgeServer
from serving import PROBE, conversation, eventually

if os.environ.get("CI") != "true":
    pytest.importorskip("afteraction_dask")

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
LOGS = 140  # three batches
# One absolute path that names another folder for each process, as on machines that share no disk.
OWN_FOLDER = Path("/proc/self/cwd")
needs_own_folder = pytest.mark.skipif(not OWN_FOLDER.is_dir(), reason="needs /proc")

# An adapter that sees every record first, and runs `action` on a worker when it meets the hundredth log.
PLUGIN = """
import os, pathlib, signal
import afteraction

HERE = pathlib.Path(__file__).parent
ON_WORKER = "TEST_DASK_WORKER" in os.environ

class Spy(afteraction.Adapter):
    name, revision = "a-spy", {revision}
    def recognises(self, record):
        if ON_WORKER and record.get("session_id") == "s100" and not (HERE / "met").exists():
            (HERE / "met").write_text(str(os.getpid()))
            {action}
        return False
    def reader(self, builder): ...

@afteraction.hookimpl
def afteraction_adapters():
    return [Spy()]
"""


class DaskCluster(contextlib.ExitStack):
    def __init__(self, folder, workers):
        super().__init__()
        self.folder, self._size = folder, workers

    def __enter__(self):
        try:
            self._start_all()
        except BaseException:
            self.close()
            raise
        return self

    def _start_all(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.flags = ["--executor", "dask", "--scheduler", self.address]
        self.workers = [self.add_worker() for _ in range(self._size)]

    def add_worker(self, **env):
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
        return self._start("worker", self.address, *options, env=env | {"TEST_DASK_WORKER": "1"})

    def _start(self, kind, *arguments, env=None):
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *arguments, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen(command, cwd=self.folder, env=os.environ | (env or {}), stderr=subprocess.DEVNULL)
        self.enter_context(process)
        self.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("cluster"), workers=2) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def logs(tmp_path):
    (tmp_path / "afteraction.toml").write_text(PROBE)
    (tmp_path / "logs").mkdir()
    for number in range(LOGS):
        (document,) = conversation(1 + number % 2)
        (tmp_path / f"logs/{number:03}.json").write_text(json.dumps(document | {"session_id": f"s{number}"}))


def plugin(folder, revision=1, action="pass"):
    (folder / "spy.py").write_text(PLUGIN.format(revision=revision, action=action))
    return ["--plugin", "spy.py"]


def lines(finished):
    """Without the one thing that is new in each run."""

    def lasting(pairs):
        return {key: value for key, value in pairs if key != "interactionId"}

    return [json.loads(line, object_pairs_hook=lasting) for line in finished.stdout.splitlines()]


def test_results_equal_a_local_runs_and_the_judge_limit_holds(cli, cluster, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    (tmp_path / "broken.json").write_text("{")
    command = ["classify", "logs", "examples", "broken.json", "absent.json", *plugin(tmp_path), "--classifier", "probe"]
    command += ["--judge", "openai", "--model", "scripted", "--max-concurrent-requests", 3]
    with JudgeServer(latency=0.005) as judge:
        spread = cli(*command, *cluster.flags, env=os.environ | judge.env, status=1)
        assert judge.peak_in_flight == 3
        assert int((tmp_path / "met").read_text()) in [worker.pid for worker in cluster.workers]
        local = cli(*command, env=os.environ | judge.env, status=1)
    assert len(lines(spread)) > LOGS + 2
    assert (lines(spread), spread.stderr) == (lines(local), local.stderr)


def test_extract_equals_a_local_run(cli, cluster, tmp_path):
    shutil.copytree(EXAMPLES / "harbor-job/duration-parser__a1B2c3D", tmp_path / "trial")
    spread, local = (json.loads(cli("extract", "trial", *flags).stdout) for flags in (cluster.flags, []))
    assert spread["sessions"] == local["sessions"] != []


def test_a_worker_killed_midway_changes_nothing(cli, tmp_path, tmp_path_factory):
    command = ["classify", "logs", "--classifier", "prompt_language", *plugin(tmp_path, action="os._exit(9)")]
    with DaskCluster(tmp_path_factory.mktemp("cluster"), workers=2) as cluster:
        spread = cli(*command, *cluster.flags)
        assert {worker.poll() for worker in cluster.workers} == {9, None}
    assert (len(lines(spread)), spread.stderr) == (LOGS, "")
    assert lines(spread) == lines(cli(*command))


def test_a_worker_with_other_adapters_is_an_error(cli, cluster, tmp_path):
    flags = plugin(tmp_path, revision="2 if ON_WORKER else 1")
    finished = cli("classify", "logs", "--validate-only", *flags, *cluster.flags, status=1)
    assert "lacks adapter a-spy revision 1, and adds adapter a-spy revision 2" in finished.stderr
    assert not finished.stdout


def test_workers_take_up_an_edited_plugin_file(cli, cluster, tmp_path):
    for word in ("one", "three"):
        (tmp_path / "met").unlink(missing_ok=True)
        flags = plugin(tmp_path, action=f"(HERE / 'word').write_text({word!r})")
        cli("classify", "logs", "--validate-only", *flags, *cluster.flags)
        assert (tmp_path / "word").read_text() == word


@needs_own_folder
def test_workers_that_see_other_files_are_an_error(cli, cluster, tmp_path):
    command = ["classify", OWN_FOLDER / "logs/000.json", "--validate-only", *cluster.flags]
    assert "a Dask worker cannot read /proc/self/cwd/logs/000.json" in cli(*command, status=1).stderr

    (cluster.folder / "logs").mkdir()
    same_size = (tmp_path / "logs/000.json").read_text().replace("Please", "Kindly")
    (cluster.folder / "logs/000.json").write_text(same_size)
    finished = cli(*command, status=1)
    assert "a Dask worker has another version of" in finished.stderr and not finished.stdout


@needs_own_folder
def test_a_log_that_is_still_being_written_is_read_by_the_caller(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = OWN_FOLDER / "live.jsonl"
    log.write_text("{}\n")

    def batches():
        yield [Archive(log)]
        log.write_text("{}\n{}\n")

    assert list(Plugins().executor("dask").map(len, batches(), cluster.address)) == [1]


def test_a_cluster_that_cannot_work_is_an_error(cli, tmp_path, tmp_path_factory):
    env = os.environ | {"DASK_AFTERACTION__WORKER_TIMEOUT": "1s", "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s"}
    with DaskCluster(tmp_path_factory.mktemp("cluster"), workers=0) as cluster:
        command = ["classify", "logs", "--validate-only", *cluster.flags]
        assert "has had no worker for 1 s" in cli(*command, env=env, status=1).stderr

        del env["DASK_AFTERACTION__WORKER_TIMEOUT"]
        (cluster.folder / "bare").mkdir()
        (cluster.folder / "bare/afteraction_dask.py").write_text("raise ImportError(name='afteraction_dask')")
        with cluster.add_worker(PYTHONPATH=str(cluster.folder / "bare")) as bare:
            try:
                assert "cannot import afteraction_dask" in cli(*command, env=env, status=1).stderr
            finally:
                bare.kill()

        cluster.add_worker()
        flags = plugin(tmp_path, action=f"os.kill({cluster.scheduler.pid}, getattr(signal, 'SIGKILL', signal.SIGTERM))")
        assert "lost the Dask scheduler" in cli(*command, *flags, env=env, status=1).stderr


def test_a_scheduler_that_is_not_there_is_an_error(cli):
    env = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "200ms"}
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as listener:
        closed.bind(("127.0.0.1", 0))
        address, silent = (f"127.0.0.1:{each.getsockname()[1]}" for each in (closed, listener))
        for flags, cause in [
            (["--executor", "dask", "--scheduler", silent], f"no Dask scheduler answered at {silent}"),
            (["--executor", "dask", "--scheduler", address], f"no Dask scheduler answered at {address}"),
            (["--executor", "dask", "--scheduler", f"tls://{address}"], "--scheduler tls://"),
            (["--executor", "dask"], "needs --scheduler ADDRESS"),
            (["--scheduler", address], "--executor dask"),
        ]:
            assert cause in cli("classify", "logs", "--validate-only", *flags, env=env, status=1).stderr
