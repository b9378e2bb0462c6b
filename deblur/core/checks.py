"""Checking settings, with one message for each way they can be wrong."""

import math
import re
from collections.abc import Collection
from numbers import Real
from typing import Any, get_args

import numpy as np

from deblur.core.errors import DeblurError


def number(
    name: str, value: Any, least: float = -math.inf, most: float = math.inf, above: bool = False
) -> float:
    """Return `value` as a finite float from `least` (exclusive, if `above`) to `most`."""
    fits = isinstance(value, Real) and least <= float(value) <= most and math.isfinite(value)
    if not fits or (above and value == least):
        bounds = [f"{'above' if above else 'at least'} {least:g}"] * math.isfinite(least)
        bounds += [f"at most {most:g}"] * math.isfinite(most)
        shown = value if isinstance(value, Real) else f"a {type(value).__name__}"
        wanted = f"a finite number {' and '.join(bounds)}".strip()
        raise DeblurError(f"The {name} is {shown}; give {wanted}.")
    return float(value)


def whole(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    if number(name, value, least, most) % 1:
        raise DeblurError(f"The {name} is {value}; give a whole number.")
    return int(value)


def choice[Word: str](name: str, value: Word, known: Collection[str]) -> Word:
    if value not in known:
        raise DeblurError(f"There is no {name} {value!r}; use one of {', '.join(known)}.")
    return value


def literal[Word: str](name: str, value: Word, allowed: Any) -> Word:
    """`choice`, among the values of a `Literal` type."""
    return choice(name, value, get_args(allowed))


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        raise DeblurError(f"The seed is {seed}; give a whole number from 0 up.") from None


def byte_count(size: int | float | str) -> int:
    """Read a memory size such as 2GB or 500MiB; a plain number is bytes."""
    match = re.fullmatch(r"(\d+\.?\d*)\s*(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if match:
        digits, prefix, binary = match.groups()
        count = float(digits) * (1024 if binary else 1000) ** " kmgt".index(prefix or " ")
        if count >= 1e6:
            return int(count)
    raise DeblurError(f"The memory {size} is not a size of 1MB or more; write it like 2GB.")
