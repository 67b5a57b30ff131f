"""Cases for operators whose output has their input's type and scale."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from goldens.case import Case


def move(
    operator: str,
    variant: str,
    shape: Sequence[int],
    constants: Sequence[ArrayLike] = (),
    options: str | None = None,
    *,
    dtype: str = "int8",
    index_type: str = "int32",
    outputs: int = 1,
    refusal: str = "",
    tolerance: float = 0,
    **fields: Any,
) -> Case:
    """One operator on a random input and then the integer `constants`."""
    case = Case(f"{operator}_{variant}_{dtype}", tolerance, refusal)
    data = case.random_input(shape, dtype)
    inputs = [data, *(case.integers(values, index_type) for values in constants)]
    results = [case.output_like(data) for _ in range(outputs)]
    case.operator(operator, inputs, results, options, **fields)
    return case
