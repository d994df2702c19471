"""Which values a chapter runs with: the reader's, the profile's, or the defaults."""

import ast
import re
from collections.abc import Mapping
from typing import Any

from lazyfeat.files import ROOT
from lazyfeat.publishing.page.parameters import (
    PROFILES,
    Choice,
    Integer,
    ParameterError,
    Rule,
    refuse_unknown,
)

# An executed notebook's cell holds the values of one profile, and this variable says which.
VALUES_OF = "values_of"
# The names that a command passed, when it checks their values ahead of papermill.
PASSED = "_passed"
_FIRST_SEED = Integer(0, 10**9)


def resolve(
    chapter: str, namespace: Mapping[str, Any], rules: Mapping[str, Rule]
) -> dict[str, Any]:
    """Check a notebook's variables. The profile replaces those that nobody passed or edited."""
    passed = _passed_names(namespace)
    refuse_unknown(passed, ["profile", *rules, "first_seed"], "parameter")
    profile = Choice(PROFILES).check("profile", namespace.get("profile"))
    for name in rules:
        if name not in namespace:
            raise ParameterError(f"the parameters cell must set {name}")
    written_for = Choice(PROFILES).check(VALUES_OF, namespace.get(VALUES_OF, "laptop"))
    as_written = profile_values(chapter, namespace, rules, written_for)
    wanted = profile_values(chapter, namespace, rules, profile)
    values = {"profile": profile}
    for name, rule in rules.items():
        values[name] = rule.check(name, namespace[name])
        if name not in passed and values[name] == as_written[name]:
            values[name] = wanted[name]
    return values | {"first_seed": _FIRST_SEED.check("first_seed", namespace.get("first_seed", 0))}


def profile_values(
    chapter: str, namespace: Mapping[str, Any], rules: Mapping[str, Rule], profile: str
) -> dict[str, Any]:
    defaults, values = _defaults(chapter), {}
    for name, rule in rules.items():
        preset = getattr(rule, profile, None)
        default = defaults.get(name, namespace[name])
        values[name] = rule.check(name, default if preset is None else preset)
    return values


def _defaults(chapter: str) -> dict[str, Any]:
    """The parameters cell as the chapter's source has it, if it is one of the book's."""
    path = ROOT / "notebooks" / f"{chapter}.py"
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    cell = re.search(r'^# %% tags=\["parameters"\]\n(.*?)^# %%', source, re.MULTILINE | re.DOTALL)
    return {name: ast.literal_eval(value) for name, value in _assignments(cell[1] if cell else "")}


def _passed_names(namespace: Mapping[str, Any]) -> list[str]:
    """papermill only warns of a typo, and its injected cell is the one trace of what it passed."""
    if PASSED in namespace:
        return list(namespace[PASSED])
    cells = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
    return [name for name, _ in _assignments(cells[-1] if cells else "")]


def _assignments(cell: str) -> list[tuple[str, ast.expr]]:
    lines = [line for line in ast.parse(cell).body if isinstance(line, ast.Assign)]
    return [(ast.unparse(line.targets[0]), line.value) for line in lines]
