"""Keeping published runs across a harmless edit, if old and new code give identical bits."""

import io
import json
import subprocess
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lazyfeat.files import ROOT, report, write_bytes
from lazyfeat.publishing.page.wording import counted
from lazyfeat.runs.outcome import Result
from lazyfeat.runs.plan import Plan, Sample
from lazyfeat.runs.published import Sweep, read_folder
from lazyfeat.runs.stamps import package_stamp
from lazyfeat_build.errors import BuildError
from lazyfeat_build.executing.audit import longest_first, read_edition
from lazyfeat_build.executing.execution import Executed, Request, execute, side_by_side
from lazyfeat_build.outputs import Outputs

# A point of a grid whose runs take no longer than this is always checked.
_CHEAP_SECONDS = 0.3

Sweeps = dict[str, Sweep]


def renew_book(names: list[str], out: Path) -> str:
    """Give today's stamps to the retired sweeps that pass. Raises BuildError naming the rest."""
    edition = {name: sweeps for name, sweeps in read_edition(names).items() if sweeps}
    plans = {name: Plan("renewal", witnesses(sweeps)) for name, sweeps in edition.items()}
    requests = [Request(name, plan=plan) for name, plan in plans.items()]
    new = {}
    for chapter in side_by_side(longest_first(requests, edition)):
        new[chapter.request.name] = chapter
        report(f"new code  {chapter.request.name:24} {chapter.count_recomputed():,} runs")
    old = _with_old_code(edition, new)
    package_stamp()  # refuses if the package was edited meanwhile

    renewed, refused = {}, []
    for name, sweeps in edition.items():
        problems = _problems(sweeps, new[name], old.get(name, {}))
        refused += [f"  {name}/{sweep}: {problem}" for sweep, problem in problems.items()]
        for sweep, again in new[name].recomputed.items():
            if sweep not in problems:
                stamped = replace(sweeps[sweep], code=again.code, package=again.package)
                renewed[f"runs/{name}/{sweep}.jsonl"] = stamped.as_bytes()
    if out == ROOT:
        for file, content in renewed.items():
            write_bytes(ROOT / "book" / file, content)
    else:
        Outputs(out / "book").write(renewed, replacing=())
    count = counted(len(renewed), "sweep")
    if refused:
        listing = "\n".join(refused)
        raise BuildError(
            f"{count} renewed, but not these:\n{listing}\n`lazyfeat publish` computes them again"
        )
    return f"{count} renewed." if renewed else "No published run is retired."


def witnesses(sweeps: Sweeps) -> Sample:
    """The runs that stand for a chapter's: a run at every cheap point, and one in every sweep.

    Sizes select branches of the code, so each function also meets every value in its grids.
    """
    candidates = []
    for name, sweep in sweeps.items():
        for labels in sweep.points().values():
            seconds, label = min((sweep.runs[label].seconds, label) for label in labels)
            candidates.append((seconds, name, label))
    sample: Sample = {}
    covered: set[tuple[str, str, str]] = set()
    for seconds, name, label in sorted(candidates):
        job = json.loads(label)
        values = {(sweeps[name].function, axis, str(job[axis])) for axis in job if axis != "seed"}
        if seconds <= _CHEAP_SECONDS or name not in sample or not values <= covered:
            sample.setdefault(name, []).append(label)
            covered |= values
    return sample


def _with_old_code(edition: dict[str, Sweeps], new: dict[str, Executed]) -> dict[str, Sweeps]:
    """Redo, with the code that published them, the runs that came out otherwise than published.

    Another processor published them, perhaps, so that alone says nothing against the edit.
    """
    with tempfile.TemporaryDirectory() as folder:
        requests = []
        for name, sweeps in edition.items():
            sample = {}
            for sweep, again in new[name].recomputed.items():
                if labels := _differing(again, sweeps[sweep]):
                    sample[sweep] = labels
            if sample:
                root = _old_checkout(name, sweeps, Path(folder))
                variables = {"PYTHONPATH": str(root)}
                requests.append(
                    Request(name, plan=Plan("check", sample), variables=variables, root=root)
                )
        old = {}
        for name, sweeps, outcome in side_by_side(longest_first(requests, edition), _try_old_code):
            old[name] = sweeps
            report(f"old code  {name:24} {outcome}")
    return old


def _try_old_code(request: Request) -> tuple[str, Sweeps, str]:
    """Old code may need a library that is gone. That must not cost the other chapters' hour."""
    try:
        chapter = execute(request)
    except BuildError as error:
        return request.name, {}, f"failed: {str(error).splitlines()[-1]}"
    return request.name, chapter.recomputed, f"{chapter.count_recomputed():,} runs"


def _old_checkout(chapter: str, sweeps: Sweeps, folder: Path) -> Path:
    """The project as of the last commit that changed the chapter's runs."""
    path = f"book/runs/{chapter}"
    commit = _git("log", "-1", "--format=%H", "--", path).decode().strip()
    root = folder / commit
    if commit and not root.exists():
        archive = _git("archive", commit, "lazyfeat", "notebooks", "book/runs")
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(root, filter="data")
    if _contents(read_folder(root / path)) != _contents(sweeps):
        raise BuildError(f"{path} is not committed, so the code behind it cannot be found")
    return root


def _contents(sweeps: Sweeps) -> dict[str, bytes]:
    """Without the stamps, which an earlier renewal may have changed since the last commit."""
    return {name: replace(sweep, code="", package="").as_bytes() for name, sweep in sweeps.items()}


def _git(*words: str) -> bytes:
    result = subprocess.run(["git", *words], cwd=ROOT, capture_output=True, check=False)
    if result.returncode:
        raise BuildError(f"the old code comes from git, which says: {result.stderr.decode()}")
    return result.stdout


def same_bits(first: Result, second: Result) -> bool:
    def bits(result: Result) -> dict[str, Any]:
        arrays = {name: np.asarray(value) for name, value in result.items()}
        return {name: (a.dtype, a.shape, a.tobytes()) for name, a in arrays.items()}

    return bits(first) == bits(second)


def _differing(sweep: Sweep, other: Sweep) -> list[str]:
    return [
        label
        for label, run in sweep.runs.items()
        if label not in other.runs or not same_bits(run.result, other.runs[label].result)
    ]


def _problems(sweeps: Sweeps, new: Executed, old: Sweeps) -> dict[str, str]:
    """Why each sweep that cannot be renewed cannot. One run that differs retires its function."""
    changed = {}
    for name, again in new.recomputed.items():
        unlike_published = set(_differing(again, sweeps[name]))
        for label in _differing(again, old.get(name, Sweep())):
            if label in unlike_published:
                changed[again.function] = f"the run {label} of {name} has other bits now"
    stamps = {sweep.address: sweep.stamps for sweep in new.sweeps.values()}
    problems = {}
    for name, sweep in sweeps.items():
        if sweep.address not in stamps:
            problems[name] = "the chapter has no sweep of this name and these arguments"
        elif stamps[sweep.address] == sweep.stamps:
            continue
        elif sweep.function in changed:
            problems[name] = changed[sweep.function]
        elif name not in new.recomputed:
            problems[name] = "its images are not on this machine"
    return problems
