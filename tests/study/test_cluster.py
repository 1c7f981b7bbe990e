"""Studies on a real Dask cluster on this machine."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from design_scenarios import CASES, SLED, command, loaded, saved, started

import roadster
from roadster.analysis.study import cluster

distributed = pytest.importorskip("distributed")


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", scheduler_port=0, dashboard_address="127.0.0.1:0"
    )


def test_a_worker_killed_midway_changes_no_byte(tmp_path):
    roadster.study(CASES / "hop.toml", 6000, seed=1, out=tmp_path / "here")
    killed = []
    with local_cluster(2) as local, distributed.Client(local, set_as_default=False) as client:
        processes = client.run(os.getpid)

        def kill_a_busy_worker(done):
            busy = [address for address, tasks in client.processing().items() if tasks]
            if done > 0 and busy and not killed:
                os.kill(processes[busy[0]], getattr(signal, "SIGKILL", signal.SIGTERM))
                killed.append(done)

        options = {"scheduler": local.scheduler_address, "progress": kill_a_busy_worker}
        roadster.study(CASES / "hop.toml", 6000, seed=1, out=tmp_path / "there", **options)
    assert 0 < killed[0] < 1
    for name in ("runs.csv", "summary.json"):
        assert (tmp_path / "there" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()


def test_a_cluster_without_workers_is_not_waited_on_forever(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "IDLE_SECONDS", 0.1)
    with local_cluster(0) as local, pytest.raises(roadster.InputError, match="no workers"):
        roadster.study(loaded(tmp_path), 10, scheduler=local.scheduler_address)


def test_a_scheduler_that_goes_away_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with local_cluster(0) as local, pytest.raises(roadster.InputError, match="still up"):
        roadster.study(loaded(tmp_path), 10, scheduler=local.scheduler_address, progress=lambda done: local.close())


def test_a_killed_scheduler_gives_one_line_and_no_traceback(tmp_path):
    local = ["--host", "127.0.0.1", "--port", "0", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    starting = [sys.executable, "-m", "dask", "scheduler", *local]
    with subprocess.Popen(starting, stderr=subprocess.PIPE, text=True) as scheduler:
        try:
            address = next(line for line in scheduler.stderr if "Scheduler at:" in line).split()[-1]
            study = started("study", saved(tmp_path, SLED), "--scheduler", address, "--out", tmp_path / "out")
            while study.poll() is None and not (tmp_path / "out" / "runs.csv").exists():
                time.sleep(0.02)
        finally:
            scheduler.kill()
    (line,) = study.communicate()[1].splitlines()
    assert study.returncode == 2
    assert "its scheduler was lost" in line


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        outcome = command("study", saved(tmp_path, SLED), "--scheduler", address, "--out", tmp_path / "out")
    assert outcome.exit_code == 2
    assert f"{address}' cannot be reached" in outcome.output
    assert not (tmp_path / "out").exists()
