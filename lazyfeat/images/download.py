"""Fetching the image data sets: the only code in the package that reaches the internet."""

import shutil
import tarfile
import tempfile
from pathlib import Path

import pooch
import requests

from lazyfeat.files import replacing
from lazyfeat.images import catalogue
from lazyfeat.images.datasets import ImageSet, load_folder
from lazyfeat.images.formats import read_bytes


def fetch_images(name: str, root: Path, mirror: str | None = None) -> ImageSet:
    """Make sure that a whole, verified copy of the set lies in its folder under `root`.

    `mirror` is the URL of a folder to use instead of the official home. Files reach their place
    only after all of them have passed their checksums.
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
    with tempfile.TemporaryDirectory(dir=root, prefix=".download-") as draft:
        for file, digest in catalogue.DOWNLOADS[name].items():
            _retrieve([home + file for home in homes], digest, Path(draft, file))
        if name == "cifar10":
            _unpack_batches(Path(draft, catalogue.CIFAR_ARCHIVE))
        folder.mkdir(exist_ok=True)
        for path in Path(draft).iterdir():
            # The loader prefers an unpacked copy, so a damaged one must not outlive the download.
            if (unpacked := folder / path.stem).is_file() and path.suffix == ".gz":
                with replacing(unpacked) as copy:
                    copy.write_bytes(read_bytes(path))
            path.replace(folder / path.name)
    images = load_folder(name, folder)
    assert images is not None
    return images


def _retrieve(urls: list[str], digest: str, path: Path) -> None:
    pooch.get_logger().setLevel("WARNING")
    failures = []
    for url in urls:
        try:
            downloader = pooch.HTTPDownloader(progressbar=True, timeout=30)
            pooch.retrieve(url, f"md5:{digest}", path.name, path.parent, downloader=downloader)
            return
        except requests.RequestException as error:
            failures.append(f"{url}: {error}")
        except ValueError:
            failures.append(f"{url}: the file does not match its checksum")
    raise OSError(f"could not download {path.name}\n  " + "\n  ".join(failures))


def _unpack_batches(archive: Path) -> None:
    with tarfile.open(archive) as tar:
        for member in tar:
            name = Path(member.name).name
            if name in catalogue.CIFAR_FILES and (content := tar.extractfile(member)):
                with open(archive.with_name(name), "wb") as file:
                    shutil.copyfileobj(content, file)
    archive.unlink()
