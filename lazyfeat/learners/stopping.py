"""When `fit_module` stops: once it has fitted, stalls, or gets no better on validation rows."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Any

from lazyfeat.learners.objective import Objective

# Training goes in rounds, each twice as long as the last. It stalls in one that gains too little.
ROUNDS = [500 * 2**count for count in range(7)]
_LEAST_GAIN = 0.05
# So many steps, or this share of a round, may pass without a better validation error.
_LEAST_PATIENCE, _PATIENCE = 150, 0.3


class BestWeights:
    """The state of a module at the step where its `validation_error` was lowest."""

    def __init__(self, module: Any, validation_error: Callable[[], float], every: int) -> None:
        self.module, self.validation_error, self.every = module, validation_error, every
        self.error, self.step = math.inf, 0
        self.state: dict[str, Any] = {}

    def consider(self, step: int) -> None:
        self.module.eval()
        if (error := self.validation_error()) < self.error:
            self.error, self.step = error, step
            self.state = copy.deepcopy(self.module.state_dict())

    def restore(self) -> int:
        if self.error < math.inf:  # or else it diverged, which must stay in view
            self.module.load_state_dict(self.state)
        return self.step


def train(
    losses: Iterator[float],
    objective: Objective,
    rounds: list[int],
    goal: float,
    best: BestWeights | None,
    progress: Any,
) -> int:
    """Draw steps from an optimiser, which yields their `losses`. Returns how many it took."""
    step, value = 0, math.inf
    for length in rounds:
        for count in range(1, length + 1):
            if (loss := next(losses, None)) is None:
                if best:
                    best.consider(step)
                return step
            step += 1
            progress.set_postfix_str(f"loss {loss:.1e}", refresh=False)
            progress.update()
            if best and (step % best.every == 0 or count == length):
                best.consider(step)
                if step - best.step > max(_LEAST_PATIENCE, _PATIENCE * length):
                    return step
        if len(rounds) == 1:
            break
        before, value = value, objective.state().loss
        if not goal < value < (1 - _LEAST_GAIN) * before:
            break
    return step
