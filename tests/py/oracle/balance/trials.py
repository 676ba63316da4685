"""Every trial by name, with its usual size for a human-sized robot."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from . import courses
from .character import character
from .crossing import Course, cross
from .errand import errand
from .push import push
from .result import Result
from .run import Setup
from .scanned import climb
from .wander import wander


@dataclass(frozen=True)
class Trial:
    play: Callable[[Setup], Result]
    size: float
    unit: str
    spread: float = 0.0
    """Where no size is asked for, the seed adds up to this much."""

    def seeded_size(self, seed: int) -> float:
        # Steps of the golden ratio cover the range evenly, however few the seeds.
        return self.size + self.spread * (seed * 0.618034 % 1)


def _refusal(course: Course, easy: float, hard: float, unit: str = "m") -> Trial:
    """From what a robot may just manage to what none can."""
    return Trial(partial(cross, course, may_refuse=True), easy, unit, hard - easy)


TRIALS = {
    "wander": Trial(wander, 0.5, "m/s"),
    "ramp-seen": Trial(partial(cross, courses.ramp), 10, "°"),
    "ramp-blind": Trial(partial(cross, courses.ramp, sees=False), 10, "°"),
    "stairs": Trial(partial(cross, courses.stairs), 0.12, "m"),
    "stairs-deep": Trial(partial(cross, partial(courses.stairs, tread=0.36)), 0.12, "m"),
    "scan-seen": Trial(partial(climb, mapped=False), 0.17, "m"),
    "scan-mapped": Trial(partial(climb, mapped=True), 0.17, "m"),
    "bump-up": Trial(partial(cross, courses.bump, sees=False), 0.02, "m"),
    "bump-down": Trial(partial(cross, courses.dip, sees=False), 0.02, "m"),
    "push-standing": Trial(partial(push, walking=False), 0.5, "m/s"),
    "push-walking": Trial(partial(push, walking=True), 0.5, "m/s"),
    "refuse-stairs-up": _refusal(courses.stairs, 0.13, 0.35),
    "refuse-stairs-down": _refusal(courses.descent, 0.13, 0.35),
    "refuse-treads": _refusal(courses.narrow_stairs, 0.36, 0.15),
    "refuse-ramp-up": _refusal(courses.ramp, 12, 35, "°"),
    "refuse-ramp-down": _refusal(courses.valley, 12, 35, "°"),
    "refuse-drop": _refusal(courses.drop, 0.15, 0.8),
    "refuse-gap": _refusal(courses.gap, 0.05, 0.6),
    "refuse-rubble": _refusal(courses.rubble, 0.03, 0.2),
    "route": Trial(errand, 0.8, "m"),
    "character": Trial(character, 0.3, "m/s"),
}
