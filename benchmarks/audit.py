"""How often the audit refuses a published run whose two regimes have been swapped.

python benchmarks/audit.py
"""

from lazyfeat.runs.outcome import Outcome
from lazyfeat.runs.published import Sweep
from lazyfeat_build.executing import noise
from lazyfeat_build.executing.audit import read_edition
from lazyfeat_build.sources import chapter_names


def with_regimes_swapped(result: dict) -> dict:
    swapped = dict(result)
    for name in result:
        other = "ntk" if name == "nn" else name.replace("feature", "ntk")
        if other in result and other != name:
            swapped[name], swapped[other] = result[other], result[name]
    return swapped


def refusals(sweep: Sweep, family: list[Sweep]) -> list[bool]:
    """One answer for each run in which the swap moves a result by more than the measured noise."""
    answers = []
    for label, run in sweep.runs.items():
        case, swapped = noise.case_of(label), with_regimes_swapped(run.result)
        names = [name for name in swapped if swapped[name] is not run.result[name]]
        wrong = Sweep(runs={label: Outcome(swapped)})
        moves, usual = noise.measure(sweep, wrong)["moves"][case], sweep.noise["moves"][case]
        if names and max(moves[name] for name in names) > max(usual[name] for name in names):
            answers.append(noise.disagreement(sweep, wrong, family) is not None)
    return answers


if __name__ == "__main__":
    everything = []
    for chapter, sweeps in read_edition(chapter_names()).items():
        families = noise.families(sweeps).values()
        answers = [a for family in families for sweep in family for a in refusals(sweep, family)]
        if answers:
            print(f"{chapter}: {sum(answers):,} of {len(answers):,} refused", flush=True)
        everything += answers
    print(f"In all: {sum(everything):,} of {len(everything):,} refused")
