"""Fetching the image data sets: the only code in the package that reaches the internet."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pooch
import requests

from lazyfeat.files import replacing
from lazyfeat.images import catalogue
from lazyfeat.images.datasets import ImageSet, load_folder
from lazyfeat.images.formats import read_bytes

_RETRIES = 2


def fetch_images(name: str, root: Path, mirror: str | None = None) -> ImageSet:
    """Make sure that a whole, verified copy of the set lies in its folder under `root`.

    `mirror` is the URL of a folder to use instead of the official home. Files reach their place
    only after all of them have passed their checksums. Until then those that have passed wait in
    a hidden folder, so that a second try fetches only the rest.
    """
    name = catalogue.data_set_name(name)
    folder = root / catalogue.FOLDERS[name]
    try:
        images = load_folder(name, folder)
        if images and len(images.train_labels) >= 50_000:
            return images
    except ValueError:
        pass  # a damaged copy is replaced
    root.mkdir(parents=True, exist_ok=True)
    homes = [mirror.rstrip("/") + "/"] if mirror else catalogue.HOMES[name]
    draft = root / f".download-{name}"
    for file, digest in catalogue.DOWNLOADS[name].items():
        _retrieve(file, digest, homes, draft)
    folder.mkdir(exist_ok=True)
    wanted = catalogue.CIFAR_FILES if name == "cifar10" else catalogue.DOWNLOADS[name]
    for path in list(draft.rglob("*")):
        if path.name in wanted:
            # The loader prefers an unpacked copy, so a damaged one must not outlive the download.
            if (unpacked := folder / path.stem).is_file() and path.suffix == ".gz":
                with replacing(unpacked) as copy:
                    copy.write_bytes(read_bytes(path))
            path.replace(folder / path.name)
    shutil.rmtree(draft)
    images = load_folder(name, folder)
    assert images is not None
    return images


def _retrieve(file: str, digest: str, homes: Sequence[str], folder: Path) -> None:
    """From the first home that has it. An archive is unpacked too."""
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=30)
    unpack = pooch.Untar() if file == catalogue.CIFAR_ARCHIVE else None
    failures = ""
    for home in homes:
        registry = {file: f"md5:{digest}"}
        source = pooch.create(folder, home, registry=registry, retry_if_failed=_RETRIES)
        try:
            source.fetch(file, processor=unpack, downloader=downloader)
            return
        except requests.RequestException as error:
            failures += f"\n  {home}{file}: {error}"
        except ValueError:
            failures += f"\n  {home}{file}: the file does not match its checksum"
    raise OSError(f"could not download {file}{failures}")
