"""How much of a long seeded trial is run."""

import os


def few_or_all(few: int, whole: int) -> int:
    """`scripts/test --long` runs the whole."""
    return whole if os.environ.get("LIMBER_LONG") else few
