"""The Wiener filter, with open borders and missing pixels."""

from deblur import colour
from deblur.backend import Array
from deblur.solvers.canvas import Canvas

GAP_ROUNDS = 10


def wiener(canvas: Canvas, penalty: Array | float, per_colour: bool = False) -> Array:
    """Return the scene on the whole canvas.

    If `per_colour`, `penalty` has a plane for each opponent colour. The gaps differ by red,
    green and blue, so they are filled there, under the penalty of brightness.
    """
    fill_penalty = penalty[0, ...] if per_colour else penalty  # type: ignore[index]
    values = canvas.completed(canvas.smoothly_filled(), fill_penalty, GAP_ROUNDS)
    if per_colour:
        return colour.from_opponent(canvas.deconvolved(colour.to_opponent(values), penalty))
    return canvas.deconvolved(values, penalty)
