"""Solves the linear system of one step, as `kernel._assemble` lays it out."""

from numba import njit

from rotortwin.twin.induction.state import State
from rotortwin.twin.records import KERNEL_OPTIONS


@njit(**KERNEL_OPTIONS)
def reduce_to_meshes(s: State) -> None:
    """Factor the bordered system as L D Lᵀ, and set `solution`."""
    inner, size = s.bars - 1, s.meshes + 2
    inverse = 1 / s.diagonal[0]
    s.inverse_pivot[0] = inverse
    for k in range(inner - 1):
        multiplier = s.link[k] * inverse
        inverse = 1 / (s.diagonal[k + 1] - multiplier * s.link[k])
        s.multiplier[k], s.inverse_pivot[k + 1] = multiplier, inverse
        for i in range(size + 1):
            s.border[i, k + 1] += multiplier * s.border[i, k]
    for j in range(size):
        for k in range(inner):
            s.weighted[k] = s.border[j, k] * s.inverse_pivot[k]
        for i in range(j, size + 1):
            total = 0.0
            for k in range(inner):
                total += s.border[i, k] * s.weighted[k]
            s.corner[i, j] -= total

    for j in range(size):
        inverse = 1 / s.corner[j, j]
        for i in range(j + 1, size + 1):
            s.corner[j, i] = s.corner[i, j] * inverse  # Lᵀ, in the upper half
            for column in range(j + 1, i + 1):
                s.corner[i, column] -= s.corner[j, column] * s.corner[i, j]
    for j in range(size - 1, -1, -1):
        s.solution[j] = s.corner[j, size]
        for i in range(j):
            s.corner[i, size] -= s.corner[i, j] * s.solution[j]


@njit(**KERNEL_OPTIONS)
def respond_to_lines(s: State) -> None:
    """Set what one volt on line a, and on line b, over the whole step adds to `solution`."""
    size = s.meshes + 2
    for line in range(2):
        for i in range(size):
            s.response[line, i] = s.step * s.lines[i, line] if i < s.meshes else 0.0
        for j in range(size):
            for i in range(j + 1, size):
                s.response[line, i] -= s.corner[j, i] * s.response[line, j]
            s.response[line, j] /= s.corner[j, j]
        for j in range(size - 1, 0, -1):
            for i in range(j):
                s.response[line, i] -= s.corner[i, j] * s.response[line, j]


@njit(**KERNEL_OPTIONS)
def finish_loops(s: State) -> None:
    """Set `loop_current` from `solution`."""
    inner, size = s.bars - 1, s.meshes + 2
    for k in range(inner):
        s.weighted[k] = s.border[size, k]
    for j in range(size):
        value = s.solution[j]
        for k in range(inner):
            s.weighted[k] -= value * s.border[j, k]
    s.loop_current[inner] = s.solution[size - 1]
    current = s.weighted[inner - 1] * s.inverse_pivot[inner - 1]
    s.loop_current[inner - 1] = current
    for k in range(inner - 2, -1, -1):
        current = s.weighted[k] * s.inverse_pivot[k] + s.multiplier[k] * current
        s.loop_current[k] = current
