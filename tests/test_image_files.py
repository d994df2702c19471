import functools
import gzip
import hashlib
import http.server
import os
import re
import tarfile
import threading
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import lazyfeat as lf
from lazyfeat.images import catalogue
from lazyfeat.images.catalogue import IDX_FILES
from lazyfeat_build.cli import app


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


PIXELS = np.random.default_rng(0).integers(256, size=(50, 28, 28), dtype=np.uint8)
LABELS = np.arange(50, dtype=np.uint8) % 10
CONTENTS = dict(
    zip(IDX_FILES, map(idx, (PIXELS[:30], LABELS[:30], PIXELS[30:], LABELS[30:])), strict=True)
)


def write_idx(folder, rename=lambda name: name, pack=bytes):
    folder.mkdir(parents=True)
    for name, content in CONTENTS.items():
        (folder / rename(name)).write_bytes(pack(content))


def cifar_batch(shade):
    records = np.full((10_000, 3073), shade, dtype=np.uint8)
    records[:, 0] = np.arange(10_000) % 10
    return records.tobytes()


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "my data").mkdir()
    monkeypatch.setenv("LAZYFEAT_DATA", str(tmp_path / "my data"))
    monkeypatch.setattr(catalogue, "usual_folders", list)
    return tmp_path / "my data"


def test_embedded_subset_is_balanced_small_and_says_what_it_is():
    images = lf.load_images("Fashion-MNIST")
    assert images.embedded
    assert set(np.bincount(images.train_labels)) == {400}
    assert set(np.bincount(images.test_labels)) == {250}
    assert sum(path.stat().st_size for path in lf.images.datasets._EMBEDDED.glob("*.gz")) < 3e6
    with pytest.raises(lf.DataNotFoundError, match="lazyfeat data mnist"):
        lf.load_images("mnist")


def test_parity_task():
    images = lf.load_images("fashion")
    task = lf.parity_task(images, 32, 100, rng=0)
    assert np.allclose(np.linalg.norm(task.x, axis=1), 28)
    assert task.y.sum() == task.y_test.sum() == 0
    assert len(np.unique(task.x, axis=0)) == 32
    classes = [
        images.test_labels[(images.test_images == raw).all(axis=(1, 2, 3))][0]
        for raw in task.raw_test
    ]
    assert np.array_equal(task.y_test, np.where(np.array(classes) % 2, -1, 1))


@pytest.mark.parametrize(
    ("name", "folder", "rename", "pack"),
    [
        ("mnist", "mnist", lambda name: name + ".gz", gzip.compress),
        ("mnist", "MNIST/raw", lambda name: name, bytes),
        ("mnist", "data/Mnist", lambda name: name.replace("-idx", ".idx"), bytes),
        ("fashion", "FashionMNIST/raw", lambda name: name + ".gz", bytes),
        ("fashion", "fashion-mnist", lambda name: name + ".gz", gzip.compress),
    ],
)
def test_layouts(root, tmp_path, monkeypatch, name, folder, rename, pack):
    write_idx(root / folder, rename, pack)
    (tmp_path / "empty").mkdir()
    monkeypatch.setenv("LAZYFEAT_DATA", f"{tmp_path / 'empty'}{os.pathsep}{root}")
    images = lf.load_images(name)
    assert np.array_equal(images.test_images[:, 0], PIXELS[30:])
    assert np.array_equal(images.train_labels, LABELS[:30])
    assert lf.load_images("fashion").embedded == (name == "mnist")


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (IDX_FILES[0], CONTENTS[IDX_FILES[0]][:-5]),
        (IDX_FILES[0], gzip.compress(CONTENTS[IDX_FILES[0]])[:-50]),
        (IDX_FILES[2], b"<html>Not found</html>"),
        (IDX_FILES[1], CONTENTS[IDX_FILES[3]]),
        (IDX_FILES[3], idx(LABELS[30:] + 1)),
        (IDX_FILES[3], None),
    ],
    ids=["truncated", "truncated gzip", "web page", "other split", "other labels", "absent"],
)
def test_a_bad_file_is_named(root, file, content):
    write_idx(root / "mnist")
    (root / "mnist" / file).unlink()
    if content:
        (root / "mnist" / file).write_bytes(content)
    with pytest.raises(ValueError, match=re.escape(str(root / "mnist" / file))):
        lf.load_images("mnist")


def test_content_tells_the_two_sets_apart(root, monkeypatch):
    write_idx(root / "mnist")
    sums = [hashlib.md5(content).hexdigest() for content in CONTENTS.values()]
    monkeypatch.setitem(catalogue.IDX_CONTENT, "fashion", sums)
    with pytest.raises(ValueError, match="it belongs to Fashion-MNIST"):
        lf.load_images("mnist")


def test_some_cifar_batches_are_enough(root):
    folder = root / "cifar-10-batches-bin"
    folder.mkdir()
    (folder / "data_batch_3.bin").write_bytes(cifar_batch(3))
    assert lf.load_images("cifar10").train_images.shape == (5000, 3, 32, 32)
    (folder / "data_batch_4.bin").write_bytes(cifar_batch(4))
    images = lf.load_images("CIFAR-10")
    assert (images.train_images == 3).all() and (images.test_images == 4).all()
    for content in (cifar_batch(0)[:-3073], cifar_batch(0)):
        (folder / "test_batch.bin").write_bytes(content)
        with pytest.raises(ValueError, match=r"test_batch\.bin"):
            lf.load_images("cifar10")


class Flaky(http.server.SimpleHTTPRequestHandler):
    """Answers 503 once for a file that has a marker beside it."""

    def do_GET(self):
        marker = Path(self.translate_path(self.path) + ".busy")
        if marker.exists():
            marker.unlink()
            return self.send_error(503)
        return super().do_GET()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves small stand-ins for the downloads on loopback, with their checksums made official."""
    folder = tmp_path / "served"
    write_idx(folder, lambda name: name + ".gz", gzip.compress)
    (tmp_path / "data_batch_2.bin").write_bytes(cifar_batch(2))
    with tarfile.open(folder / catalogue.CIFAR_ARCHIVE, "w:gz", compresslevel=1) as archive:
        archive.add(tmp_path / "data_batch_2.bin", "cifar-10-batches-bin/data_batch_2.bin")
    for name, files in catalogue.DOWNLOADS.items():
        sums = {file: hashlib.md5((folder / file).read_bytes()).hexdigest() for file in files}
        monkeypatch.setitem(catalogue.DOWNLOADS, name, sums)
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    handler = functools.partial(Flaky, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        url = f"http://127.0.0.1:{running.server_port}/"
        monkeypatch.setattr(
            catalogue, "HOMES", dict.fromkeys(catalogue.TITLES, (url + "down/", url))
        )
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield folder
        running.shutdown()


def test_download_falls_back_verifies_and_unpacks(root, server):
    result = CliRunner().invoke(app, ["data"])
    assert result.exit_code == 0, result.output
    assert sorted(path.name for path in root.iterdir()) == sorted(catalogue.FOLDERS.values())
    assert np.array_equal(lf.load_images("mnist").train_images[:, 0], PIXELS[:30])
    assert (lf.load_images("cifar10").test_images == 2).all()


@pytest.mark.parametrize(
    "damage", [lambda path: path.write_bytes(path.read_bytes()[:-9]), os.remove]
)
def test_a_failed_download_keeps_the_files_that_passed(root, server, damage):
    whole = (server / f"{IDX_FILES[2]}.gz").read_bytes()
    damage(server / f"{IDX_FILES[2]}.gz")
    result = CliRunner().invoke(app, ["data", "mnist"])
    assert result.exit_code == 1
    assert f"could not download {IDX_FILES[2]}.gz" in result.output
    with pytest.raises(lf.DataNotFoundError):
        lf.load_images("mnist")
    (server / f"{IDX_FILES[2]}.gz").write_bytes(whole)
    (server / f"{IDX_FILES[0]}.gz").unlink()
    (server / f"{IDX_FILES[3]}.gz.busy").touch()
    assert CliRunner().invoke(app, ["data", "mnist"]).exit_code == 0
    assert [path.name for path in root.iterdir()] == ["mnist"]
