"""Passing Python's lock between threads without a sleep.

A thread that finds the lock taken sleeps, and waking it takes longer than most of a filter's
compiled steps. So a step that ends while another tracker runs Python spins until that one enters
a step of its own. The flag is only a hint: the spin is bounded, and no result depends on it.
"""

import ctypes
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_MOST_SPINS = 400_000  # About a tenth of a millisecond.
_SYMBOL, _FLAG = "sotkit_in_python", ir.IntType(32)
_in_python = ctypes.c_int32()
binding.add_symbol(_SYMBOL, ctypes.addressof(_in_python))  # Cached code finds it by name.


def pass_turn() -> None:
    """From Python, before a long call into a library that releases the lock."""
    _in_python.value = 0


def _flag(builder: Any) -> Any:
    module = builder.module
    return module.globals.get(_SYMBOL) or ir.GlobalVariable(module, _FLAG, _SYMBOL)


def _leave_python(_typing: Any) -> Any:
    """The first call of a `jit` function."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        builder.store_atomic(_FLAG(0), _flag(builder), "monotonic", align=4)
        return context.get_dummy_value()

    return types.void(), generate


def _await_turn(_typing: Any) -> Any:
    """Its last."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        with cgutils.for_range(builder, _FLAG(_MOST_SPINS)) as loop:
            taken = builder.load_atomic(_flag(builder), "monotonic", align=4)
            with builder.if_then(builder.icmp_signed("==", taken, _FLAG(0))):
                loop.do_break()
        builder.store_atomic(_FLAG(1), _flag(builder), "monotonic", align=4)
        return context.get_dummy_value()

    return types.void(), generate


leave_python: Any = intrinsic(_leave_python)
await_turn: Any = intrinsic(_await_turn)
