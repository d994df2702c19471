"""Writing a build's files without touching any that it did not write."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from lazyfeat.files import write_bytes, write_text
from lazyfeat_build.errors import BuildError

LEDGER = ".lazyfeat-files.json"
_FORMAT = 1

# The content of each file, by its path within a folder.
Files = Mapping[str, bytes]


def read_files(folder: Path) -> dict[str, bytes]:
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


class Outputs:
    """A folder, and the `ledger` in it of what builds wrote. An edited file is no longer ours."""

    def __init__(self, folder: Path, ledger: str = LEDGER) -> None:
        self.folder, self._ledger = folder, folder / ledger

    def check(self, names: Iterable[str]) -> None:
        """Raise BuildError if writing one of these files would destroy somebody's."""
        written = self._read_ledger()
        for name in names:
            path = self.folder / name
            in_the_way = [parent for parent in path.parents if parent.is_file()]
            if (path.exists() or path.is_symlink()) and not self._is_ours(name, written):
                in_the_way.append(path)
            if in_the_way:
                raise BuildError(
                    f"{in_the_way[0]} was not written by a build, or has been edited since. "
                    "Move it away, or choose another place with --out"
                )

    def write(self, files: Files, replacing: tuple[str, ...] = ("",)) -> None:
        """Write `files`, and delete our other files whose names start as in `replacing`."""
        self.check(files)
        before = self._read_ledger()
        new = {name: [_checksum(content)] for name, content in files.items()}
        # Both versions are ours until the end, in case we are interrupted.
        self._write_ledger(before | {name: before.get(name, []) + new[name] for name in new})
        for name, content in files.items():
            write_bytes(self.folder / name, content)
        outdated = [name for name in before if name not in new and name.startswith(replacing)]
        for name in outdated:
            if self._is_ours(name, before):
                (self.folder / name).unlink()
        self._write_ledger({name: before[name] for name in before if name not in outdated} | new)

    def _is_ours(self, name: str, written: dict[str, list[str]]) -> bool:
        path = self.folder / name
        if path.is_symlink() or not path.is_file():
            return False
        return _checksum(path.read_bytes()) in written.get(name, [])

    def _read_ledger(self) -> dict[str, list[str]]:
        if not self._ledger.exists():
            return {}
        try:
            return dict(json.loads(self._ledger.read_bytes())["files"])
        except (ValueError, KeyError, TypeError):
            raise BuildError(f"{self._ledger} is not a build's list of its files") from None

    def _write_ledger(self, written: dict[str, list[str]]) -> None:
        write_text(self._ledger, json.dumps({"format": _FORMAT, "files": written}, indent=1))


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
