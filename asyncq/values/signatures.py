"""Reading a function's parameters."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from inspect import Signature
from typing import Any


def plain_signature(fn: Callable[..., Any], follow_wrapped: bool = True) -> Signature:
    """It evaluates no annotation, as one may name a class that is defined later."""
    return inspect.signature(fn, follow_wrapped=follow_wrapped, annotation_format=Format.STRING)
