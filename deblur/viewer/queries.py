"""Reading what the page asks for. Anything malformed gets one line."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from deblur.core import checks
from deblur.core.display import Stretch
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.core.viewport import Viewport
from deblur.viewer.commands import Settings

MALFORMED = "The request is malformed; reload the page."


def _numbers(query: Mapping[str, str], key: str, count: int | None = None) -> list[float]:
    try:
        numbers = [float(part) for part in query.get(key, "").split(",") if part]
    except ValueError:
        raise DeblurError(MALFORMED) from None
    if count not in (None, len(numbers)):
        raise DeblurError(MALFORMED)
    return numbers


def whole_numbers(query: Mapping[str, str], key: str, count: int | None = None) -> list[int]:
    return [checks.whole(key, number, 0) for number in _numbers(query, key, count)]


def viewport(query: Mapping[str, str], picture: Picture) -> Viewport:
    """The page measures from the top as shown, which for FITS is the last row."""
    x, y, width, height = whole_numbers(query, "region", 4)
    step = checks.whole("step", _numbers(query, "step", 1)[0])
    view = Viewport(x, y, width, height, step, tuple(whole_numbers(query, "plane")))
    return replace(view, y=picture.plane_size[1] - y - height) if picture.bottom_up else view


def stretch(query: Mapping[str, str]) -> Stretch:
    black, white, gamma = _numbers(query, "stretch", 3)
    return Stretch(
        checks.number("black level", black),
        checks.number("white level", white),
        checks.number("gamma", gamma, 0.01, 100),
    )


def document(body: bytes) -> dict[str, Any]:
    try:
        return member({"all": json.loads(body or b"{}")}, "all", {})
    except ValueError:
        raise DeblurError(MALFORMED) from None


def member[Value](sent: dict[str, Any], key: str, default: Value) -> Value:
    """It must be of the default's type."""
    value = sent.get(key, default)
    if not isinstance(value, type(default)):
        raise DeblurError(MALFORMED)
    return value


def settings(sent: dict[str, Any]) -> Settings:
    values: Settings = member(sent, "settings", {})
    if not all(isinstance(value, str | bool) for value in values.values()):
        raise DeblurError(MALFORMED)
    return values
