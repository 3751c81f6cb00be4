"""Running glassnet as its users do."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import pytest
import requests

from glassnet.cli.main import main
from glassnet.tracking.store import local_uri, open_store

os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


@contextmanager
def in_background(*command, **options):
    """A process group of its own, as in a terminal, which is killed at the end."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def serving(*command, env=os.environ, **options):
    """The address of an MLflow server on loopback. Its PATH has no `docker`, which MLflow would call."""
    port, program = free_port(), shutil.which(command[0], path=env["PATH"])
    tools = tempfile.mkdtemp()
    Path(tools, "bash").symlink_to(shutil.which("bash"))
    env = {**env, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{tools}"}

    def answers():
        assert server.poll() is None
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=60).ok

    with in_background(program, *command[1:], "--port", str(port), env=env, **options) as server:
        wait_for(answers)
        yield f"http://127.0.0.1:{port}"


def runs_in(store):
    """A client and all runs, of the store in a folder or at an address."""
    from mlflow import MlflowClient

    client = MlflowClient(store if isinstance(store, str) else local_uri(store / "mlflow.db"))
    return client, client.search_runs([x.experiment_id for x in client.search_experiments()])


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("store")), open_store():
        return folder / "mlflow.db"


@pytest.fixture
def folder(tmp_path, monkeypatch, empty_store):
    """The current folder. It has a store already, as creating one takes seconds."""
    shutil.copy(empty_store, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def glassnet(folder, monkeypatch):
    """The command, in this process. A failure raises SystemExit with the message."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["glassnet", *words])
        main()

    return run
