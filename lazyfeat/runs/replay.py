"""A chapter's sweeps: replay what is published, compute the rest, and keep an account."""

import functools
import json
import statistics
from dataclasses import asdict, replace

from lazyfeat import settings
from lazyfeat.images.datasets import DataNotFoundError
from lazyfeat.images.summary import ImageSummary
from lazyfeat.runs import published
from lazyfeat.runs.arguments import fixed_arguments
from lazyfeat.runs.computing import compute, duration, tell
from lazyfeat.runs.identity import Identity, identify
from lazyfeat.runs.outcome import Job, Outcome, Run
from lazyfeat.runs.plan import Plan, Tally
from lazyfeat.runs.published import Sweep, grid_point, job_label
from lazyfeat.runs.store import Store
from lazyfeat.runs.workers import worker_count

# The folders in which a build finds the runs that a chapter used, and those that it recomputed.
SERVED, RECOMPUTED = "served", "recomputed"
_WORTH_A_WARNING_SECONDS = 60


class Replay:
    """Gives a chapter its runs. During a build it leaves them in the build's folder too."""

    def __init__(self, chapter: str) -> None:
        self.chapter, self.folder = chapter, settings.build_folder()
        self.plan, self.tally = Plan.read(self.folder), Tally()
        self._served: dict[str, Sweep] = {}
        self._to_sample = dict(self.plan.sample)

    @functools.cached_property
    def _published(self) -> dict[str, Sweep]:
        return published.read_folder(published.FOLDER / self.chapter)

    def published_images(self, name: str, at_most: int) -> ImageSummary | None:
        """The largest pool of a set, up to so many images, that the published runs drew from."""
        if self.plan.purpose == "fresh":
            return None
        pools = [ImageSummary(**pool) for old in self._published.values() for pool in old.images]
        fitting = [p for p in pools if p.name == name and p.train <= at_most and not p.embedded]
        return max(fitting, key=lambda pool: pool.train, default=None)

    def note_missing_images(self) -> None:
        self.tally.all_images = False
        self._report()

    def outcomes(self, run: Run, jobs: list[Job], cell: int = 0) -> list[Outcome]:
        """`cell` is the execution count of the notebook's cell that asks."""
        identity = identify(run)
        try:
            wanted = [job_label(job) for job in jobs]
        except (TypeError, ValueError):
            identity.unseen.append("a grid of other things than numbers and text")
        if identity.unseen:
            self.tally.unidentified.append(f"{identity.function} uses {identity.unseen[0]}")
            self.tally.computed += len(jobs)
            self._report()
            return compute(run, jobs)

        sweep = self._as_sweep(run, identity)
        name, old = self._find(sweep)
        is_current, is_renewal = old.stamps == sweep.stamps, self.plan.purpose == "renewal"
        found = {}
        if self.plan.purpose != "fresh" and (is_current or is_renewal):
            found = dict(old.runs)
        # An audit samples the current sweeps, and a renewal the retired ones.
        if name in self._to_sample and is_current != is_renewal and not _absent_images(run):
            self._recompute(run, name, sweep)
        by_label = dict(zip(wanted, jobs, strict=True))
        if missing := {label: job for label, job in by_label.items() if label not in found}:
            found |= self._compute(run, missing, sweep, old)
        self._serve(sweep, {label: found[label] for label in wanted}, old, cell)
        return [found[label] for label in wanted]

    def _as_sweep(self, run: Run, identity: Identity) -> Sweep:
        return Sweep(
            chapter=self.chapter,
            function=identity.function,
            arguments=identity.arguments,
            fixed=fixed_arguments(run),
            images=[asdict(pool) for pool in identity.images],
            code=identity.code,
            package=identity.package,
        )

    def _find(self, sweep: Sweep) -> tuple[str, Sweep]:
        """The name and content of the file at the same address, or else an empty sweep.

        Another chapter's file serves too if it has the same code, so that runs move with a cell.
        It has no name here, since that chapter audits it.
        """
        for name, old in self._published.items():
            if old.address == sweep.address:
                return name, old
        for path in sorted(published.FOLDER.glob(f"*/{sweep.function}*.jsonl")):
            old = Sweep.read(path)
            if old.address[1:] == sweep.address[1:] and old.stamps == sweep.stamps:
                return "", old
        return "", Sweep()

    def _recompute(self, run: Run, name: str, sweep: Sweep) -> None:
        assert self.folder
        labels = self._to_sample.pop(name)
        with settings.overridden({settings.CACHE: "off"}):  # shared networks are trained anew
            outcomes = compute(run, [json.loads(label) for label in labels])
        again = replace(sweep, runs=dict(zip(labels, outcomes, strict=True)))
        again.write(self.folder / RECOMPUTED / f"{name}.jsonl")

    def _compute(
        self, run: Run, missing: dict[str, Job], sweep: Sweep, old: Sweep
    ) -> dict[str, Outcome]:
        is_retired = bool(old.runs) and old.stamps != sweep.stamps
        problem = f"{len(missing):,} runs of {sweep.function} are not published"
        if is_retired:
            problem = f"the code has changed since the runs of {sweep.function} were published"
        if self.plan.purpose == "check":
            raise RuntimeError(f"{problem}. Run `lazyfeat audit --renew` or `lazyfeat publish`")
        if absent := _absent_images(run):
            raise DataNotFoundError(
                f"{problem}, and computing needs {absent.title}. "
                f"Fetch it with `lazyfeat data {absent.name}`"
            )
        if (seconds := _expected_seconds(list(missing), old)) > _WORTH_A_WARNING_SECONDS:
            reason = f", since {problem}" if is_retired else ""
            tell(f"  {sweep.function} will take up to about {duration(seconds)}{reason}")
        # A reader's own function may read a file, so only the book's are stored.
        is_ours = self.folder or any(sweep.code == other.code for other in self._published.values())
        outcomes = compute(run, list(missing.values()), Store() if is_ours else None)
        return dict(zip(missing, outcomes, strict=True))

    def _serve(self, sweep: Sweep, runs: dict[str, Outcome], old: Sweep, cell: int) -> None:
        if not self.folder:
            return
        name = self._name_for(sweep)
        served = self._served.setdefault(name, replace(sweep, noise=old.noise))
        if served.code != sweep.code:
            raise RuntimeError(f"{sweep.function} has changed between two sweeps: rename one")
        if new := runs.keys() - served.runs.keys():
            served.parts.append({"cell": cell, "runs": len(new)})
        for label, run in runs.items():
            if label not in served.runs:
                setattr(self.tally, run.origin, getattr(self.tally, run.origin) + 1)
                served.runs[label] = replace(run, seconds=float(f"{run.seconds:.2g}"))
            if run.origin != "replayed":
                served.noise = None
        served.write(self.folder / SERVED / f"{name}.jsonl")
        self._report()

    def _name_for(self, sweep: Sweep) -> str:
        """As in "errors-mnist", and then "errors-mnist-2" for other arguments."""
        base = "-".join([sweep.function, *(pool["name"] for pool in sweep.images[:1])])
        name, count = base, 1
        while name in self._served and self._served[name].address != sweep.address:
            count += 1
            name = f"{base}-{count}"
        return name

    def _report(self) -> None:
        if self.folder:
            self.tally.write(self.folder)


def _absent_images(run: Run) -> ImageSummary | None:
    call = functools.partial(run)
    arguments = [*call.args, *call.keywords.values()]
    return next((value for value in arguments if isinstance(value, ImageSummary)), None)


def _expected_seconds(labels: list[str], old: Sweep) -> float:
    """From the published runs at the same points of the grid."""
    means = {
        point: statistics.fmean(old.runs[label].seconds for label in at_point)
        for point, at_point in old.points().items()
    }
    return sum(means.get(grid_point(label), 0) for label in labels) / worker_count()
