"""The edition's runs under book/runs/: one file of JSON lines a sweep. See docs/formats.md."""

import functools
import json
import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from lazyfeat.errors import unknown
from lazyfeat.files import ROOT, write_bytes
from lazyfeat.runs.outcome import Job, Notice, Outcome, as_result
from lazyfeat.runs.stamps import digest

FORMAT = 3
FOLDER = ROOT / "book" / "runs"


@dataclass
class Sweep:
    """`runs` has each outcome under the `job_label` of its job. The rest is the file's header.

    `parts` divides the runs, in order, among the cells of the chapter that first asked for them.
    """

    chapter: str = ""
    function: str = ""
    arguments: str = ""
    fixed: dict[str, Any] = field(default_factory=dict)
    images: list[dict[str, Any]] = field(default_factory=list)
    code: str = ""
    package: str = ""
    noise: dict[str, Any] | None = None
    parts: list[dict[str, Any]] = field(default_factory=list)
    runs: dict[str, Outcome] = field(default_factory=dict)

    @property
    def address(self) -> tuple[str, str, str]:
        """Which sweep this is. The digest of its arguments covers its images."""
        return self.chapter, self.function, self.arguments

    @property
    def stamps(self) -> tuple[str, str]:
        """Which code it came from: the chapter's, and the package's."""
        return self.code, self.package

    def points(self) -> dict[str, list[str]]:
        """The labels of the runs at each point of the grid."""
        points: dict[str, list[str]] = {}
        for label in self.runs:
            points.setdefault(grid_point(label), []).append(label)
        return points

    def write(self, path: Path) -> None:
        write_bytes(path, self.as_bytes())

    def as_bytes(self) -> bytes:
        header = {"format": FORMAT} | {name: getattr(self, name) for name in _HEADER}
        lines = [_run_as_line(label, run) for label, run in self.runs.items()]
        lines.insert(0, header | {"digest": digest([header, lines])})
        texts = [json.dumps(line, separators=(",", ":"), allow_nan=False) for line in lines]
        return "".join(f"{text}\n" for text in texts).encode()

    @classmethod
    def read(cls, path: Path) -> "Sweep":
        """No digest vouches for a file in format 1, so it gets no address and is never replayed."""
        try:
            header, *lines = map(json.loads, path.read_text(encoding="utf-8").splitlines())
            if header["format"] not in range(1, FORMAT + 1):
                raise ValueError(f"it has format {header['format']}, from a later release")
            is_intact = header["format"] == 1 or header.pop("digest") == digest([header, lines])
            runs = {job_label(line["job"]): _run_from_line(line) for line in lines}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{path} is not a file of published runs: {error}") from None
        if not is_intact:
            raise ValueError(
                f"{path} was edited after it was published, and no longer matches its digest. "
                "Restore it, or delete it to have its runs computed again"
            )
        trusted = ("function", "fixed", "images") if header["format"] == 1 else _HEADER
        return cls(**{name: header[name] for name in trusted if name in header}, runs=runs)


_HEADER = [part.name for part in fields(Sweep) if part.name != "runs"]


def read_folder(folder: Path) -> dict[str, Sweep]:
    return {path.stem: Sweep.read(path) for path in sorted(folder.glob("*.jsonl"))}


def chapter_named(text: str) -> str:
    """The chapter meant by its name, its file's name, or a prefix such as 04, 4 or b."""
    names = sorted(path.stem for path in (ROOT / "notebooks").glob("*.py"))
    wanted = Path(text).stem.lower()
    if wanted.isdigit():
        wanted = wanted.zfill(2)
    for name in names:
        if wanted in (name, name.split("_")[0]):
            return name
    raise ValueError(unknown(wanted, names, "chapter"))


def job_label(job: Job) -> str:
    """The arguments and the seed, as JSON. Raises TypeError if they are not plain values."""
    plain = {name: v.item() if isinstance(v, np.generic) else v for name, v in job.items()}
    return json.dumps(plain, sort_keys=True, allow_nan=False)


@functools.cache
def grid_point(label: str) -> str:
    return job_label(json.loads(label) | {"seed": None})


def _run_as_line(label: str, run: Outcome) -> dict[str, Any]:
    result = {name: _encode(value) for name, value in run.result.items()}
    line = {"job": json.loads(label), "seconds": run.seconds, "result": result}
    if run.notices:
        line["warnings"] = [vars(notice) for notice in run.notices]
    return line


def _run_from_line(line: dict[str, Any]) -> Outcome:
    result = as_result({name: _decode(value) for name, value in line["result"].items()})
    notices = [Notice(w["message"], tuple(w["categories"])) for w in line.get("warnings", [])]
    return Outcome(result, notices, line["seconds"], "replayed")


def _encode(value: Any) -> Any:
    """JSON has no arrays of a set type, and no NaN."""
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    array = np.asarray(value)
    values = array.ravel().tolist()
    if array.dtype.kind == "f":
        values = [number if math.isfinite(number) else str(number) for number in values]
    return {"dtype": array.dtype.str.lstrip("<|"), "shape": array.shape, "values": values}


def _decode(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return np.array(value["values"], dtype=value["dtype"]).reshape(value["shape"])
