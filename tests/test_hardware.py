"""GPUs and clusters."""

import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
import torch
from stand_in_gpu import stand_in_gpu

import lazyfeat as lf
from lazyfeat import devices, settings
from lazyfeat.learners import lazy
from lazyfeat.learners.min_norm import dense
from lazyfeat.runs.cluster import on_cluster


def dense_algebra():
    x, z = lf.sample_sphere(600, 4, 0), lf.sample_sphere(50, 4, 1)
    y = np.abs(x[:, 0]) + x[:, 1] ** 2
    return [
        lf.fit_lazy(x, y)(z),
        lf.lazy_learning_curve(x, y, z, [600])[0],
        lf.fit_random_features(x, y, 30, 0)(z),
        lf.fit_neural_tangent(x, y, 30, 0, ridge=0.01)(z),
        lf.fit_min_norm(x[:130], y[:130], tol=1e-6)(z),
    ]


TASK, POINTS = lf.parity_task(lf.embedded_images(), 20, 50, 0), lf.sample_sphere(8, 3, 0)


def perceptron():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1))


def patches():
    start, x = lf.PatchNetwork("convolutional", False, 2, 8, 1, 0), lf.shrink_images(TASK.x)
    return np.append(lf.fit_patch_network(start, x, TASK.y, 1, 200)(x), start.tangent_kernel(x, 2))


ONES, SIGNS = np.ones(8), np.sign(POINTS[:, 0])
TRAINERS = {
    "descent": lambda: lf.fit_gradient_descent(POINTS, ONES, "alpha", alpha=1, width=20, steps=20, tol=9)(POINTS),
    "adam": lambda: lf.fit_adam(POINTS, ONES, 10, 0, steps=20)(POINTS),
    "hinge": lambda: lf.fit_feature_classifier(TASK.x, TASK.y, 0, width=50)(TASK.x_test),
    "flat hinge on the weights": lambda: lf.fit_feature_classifier(POINTS, SIGNS, 0, 9, flatten=0.5)(POINTS),
    "module": lambda: lf.fit_module(perceptron(), POINTS, ONES, steps=9, validation=(POINTS, ONES))(POINTS),
    "lazy module": lambda: lf.fit_module(perceptron(), POINTS, ONES, optimiser="descent", alpha=9, steps=9)(POINTS),
    "linearised": lambda: lf.fit_linearised(perceptron(), POINTS, ONES, 0.1)(POINTS),
    "weight decay": lambda: lf.FeatureRegressor(solver="descent").fit(POINTS, SIGNS).predict(POINTS),
    "patches": patches,
}  # fmt: skip


def training():
    return [train() for train in TRAINERS.values()]


@pytest.mark.parametrize("name", TRAINERS)
def test_every_trainer_works_on_the_chosen_device_alone(name, monkeypatch):
    expected = TRAINERS[name]()
    monkeypatch.setenv("LAZYFEAT_DEVICE", "cuda")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(devices, "_allocate_on", lambda device: None)
    # Fused kernels are not written for the stand-in.
    monkeypatch.setattr(
        torch.optim, "Adam", lambda weights, fused, adam=torch.optim.Adam: adam(weights)
    )
    with stand_in_gpu() as products:
        found = TRAINERS[name]()
    assert products["gpu"] > 0 and products["cpu"] == 0
    assert np.allclose(found, expected, atol=0.05)


def test_the_stand_in_notices_a_tensor_that_stayed_behind():
    with stand_in_gpu(), pytest.raises(AssertionError, match="mixes devices"):
        torch.ones(2, device="cuda") @ torch.ones(2)


def test_with_a_scheduler_only_the_workers_need_the_gpu(monkeypatch):
    monkeypatch.setenv("LAZYFEAT_DEVICE", "cuda:99")
    monkeypatch.setenv("LAZYFEAT_SCHEDULER", "tcp://127.0.0.1:1")
    assert devices.torch_device() == "cpu"
    with settings.overridden(settings.for_workers()), pytest.raises(ValueError, match="cuda:99"):
        devices.torch_device()


def test_the_gpu_route_gives_the_same_numbers_on_the_processor(monkeypatch):
    expected = dense_algebra()
    for module in (devices, lazy, dense):
        monkeypatch.setattr(module, "gpu", lambda: "cpu")
    assert np.allclose(dense_algebra(), expected, atol=2e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize(("work", "error"), [(dense_algebra, 2e-3), (training, 0.1)])
def test_cuda_agrees_with_the_processor(work, error, monkeypatch):
    expected = work()
    monkeypatch.setenv("LAZYFEAT_DEVICE", "cuda")
    for on_gpu, on_cpu in zip(work(), expected, strict=True):
        assert np.allclose(on_gpu, on_cpu, atol=error)


@pytest.mark.parametrize(
    ("device", "message"), [("cuda:99", "not available"), ("tpu", "must be cpu")]
)
def test_an_absent_device_is_a_clear_error(device, message):
    with pytest.raises(ValueError, match=message):
        lf.fit_gradient_descent([[1, 0]], [1], device=device)


def test_a_gpu_that_is_counted_but_cannot_be_used_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 100)
    with pytest.raises(ValueError, match="cuda:99 is not available"):
        devices.torch_device("cuda:99")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two worker processes, which share no store with the client."""
    import distributed

    address, dask = free_address(), [sys.executable, "-m", "dask"]
    quiet = {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    scheduler = [
        *dask,
        "scheduler",
        "--host",
        address,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = [
        *dask,
        "worker",
        address,
        "--nthreads",
        "1",
        "--no-nanny",
        "--no-dashboard",
        "--host",
        "127.0.0.1",
    ]
    processes = [subprocess.Popen(command, **quiet) for command in (scheduler, worker, worker)]
    try:
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_equals_local_and_outlives_all_but_its_last_worker(cluster, store, monkeypatch):
    address, workers = cluster
    store = store.parent / "studies" / "mine"
    namespace = {"__name__": "__main__", "lf": lf, "np": np, "time": time}
    source = "def run(n, seed): time.sleep(0.1); return {'norm': lf.fit_min_norm(lf.sample_sphere(n, 4, seed), np.ones(n)).norm}"
    exec(source, namespace)
    stored_at_kill = []

    def kill_midway():
        deadline = time.monotonic() + 90
        while len(list(store.glob("*.npz"))) < 4 and time.monotonic() < deadline:
            time.sleep(0.01)
        workers[0].kill()
        stored_at_kill.append(len(list(store.glob("*.npz"))))

    monkeypatch.setenv("LAZYFEAT_SCHEDULER", address)
    threading.Thread(target=kill_midway, daemon=True).start()
    remote = lf.sweep(namespace["run"], 8, n=[8, 16], store="mine")
    assert 4 <= stored_at_kill[0] < 16 == len(list(store.iterdir()))
    monkeypatch.setattr("lazyfeat.runs.cluster.PATIENCE_SECONDS", 1)
    threading.Timer(1, workers[1].kill).start()
    with pytest.raises(RuntimeError, match="has had no worker for 1 s"):
        lf.sweep(namespace["run"], 200, n=[8])
    monkeypatch.delenv("LAZYFEAT_SCHEDULER")
    pd.testing.assert_frame_equal(
        remote, lf.sweep(namespace["run"], 8, n=[8, 16]), check_exact=True
    )


def test_a_result_that_died_with_the_last_worker_is_not_awaited_for_ever(tmp_path, monkeypatch):
    from distributed import LocalCluster

    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, local_directory=str(tmp_path), **local) as queue:
        answers = on_cluster(queue.scheduler_address, lambda number, job: number, {0: {}, 1: {}})
        next(answers)
        while not all(
            task.state in ("memory", "released") for task in [*queue.scheduler.tasks.values()]
        ):
            time.sleep(0.01)
        time.sleep(0.2)  # so that the client has heard of it too
        queue.sync(queue.workers[0].close)
        monkeypatch.setattr("lazyfeat.runs.cluster.PATIENCE_SECONDS", 0.2)
        with pytest.raises(RuntimeError, match="has had no worker"):
            next(answers)


def test_every_sweep_waits_for_a_queue_that_has_shrunk_to_no_workers(tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("lazyfeat.runs.cluster.PATIENCE_SECONDS", 0.2)
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, local_directory=str(tmp_path), **local) as queue:
        queue.scale(0)
        while queue.scheduler.workers:
            time.sleep(0.01)
        threading.Timer(1, queue.scale, [1]).start()
        answers = on_cluster(queue.scheduler_address, lambda number, job: job, {0: {"seed": 7}})
        assert list(answers) == [{"seed": 7}]
