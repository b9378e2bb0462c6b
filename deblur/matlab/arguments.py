"""MATLAB's ways to name an option: in any case, abbreviated, and in name-value pairs."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from deblur.core.errors import DeblurError


def keyword[Word: str](name: str, text: Any, known: Collection[Word]) -> Word:
    """The known word that `text` spells or begins, as ``validatestring`` finds it.

    >>> keyword("padding", "CIRC", ["circular", "symmetric"])
    'circular'
    """
    if not isinstance(text, str):
        raise DeblurError(f"The {name} is not a word; use one of {', '.join(known)}.")
    matches = [word for word in known if text and word.lower().startswith(text.lower())]
    if not matches:
        raise DeblurError(f"There is no {name} {text!r}; use one of {', '.join(known)}.")
    if len(matches) > 1:
        raise DeblurError(f"The {name} {text!r} could be {' or '.join(matches)}; spell more of it.")
    return matches[0]


def name_values(
    pairs: Sequence[Any], keywords: Mapping[str, Any], known: Collection[str]
) -> dict[str, Any]:
    """Gather ``"Name", value`` and ``Name=value`` under the full names."""
    if len(pairs) % 2:
        raise DeblurError(f"An option has no value; give pairs, named {', '.join(known)}.")
    named = [*zip(pairs[::2], pairs[1::2], strict=True), *keywords.items()]
    return {keyword("option", name, known): value for name, value in named}
