"""32 floats as one value in compiled code, which LLVM keeps in the processor's vector registers.

A cell of HOG is one such value. Loops written with it run faster than those that LLVM must
vectorise itself, and compile in a fraction of the time. Values add, subtract and multiply, also by
a number, and `min` clips them. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")


@register_model(_LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    return builder.bitcast(builder.gep(data, [values[1]]), vector.as_pointer())


def _load(_typing: Any, array: Any, at: Any) -> Any:
    """From a contiguous float32 or int8 array, at an index into the flattened array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = builder.load(_address(context, builder, signature, values), align=1)
        return builder.sitofp(stored, _VECTOR) if array.dtype == types.int8 else stored

    fits = array.layout == "C" and array.dtype in (types.float32, types.int8)
    return (_lanes(array, types.intp), generate) if fits else None


def _store(_typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    fits = array.layout == "C" and array.dtype == types.float32
    return (types.void(array, types.intp, _lanes), generate) if fits else None


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _spread(_typing: Any, number: Any) -> Any:
    """A number in every lane."""
    return _lanes(types.float32), lambda _, builder, __, values: _repeated(builder, values[0])


def _total(_typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR])
        add = builder.module.declare_intrinsic(f"llvm.vector.reduce.fadd.v{LANES}f32", fnty=kind)
        return builder.call(add, [_FLOAT(0), values[0]], fastmath=["fast"])

    return types.float32(_lanes), generate


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
total: Any = intrinsic(_total)


def _define(operation: Callable, build: Callable[[Any, Any, Any], Any]) -> None:
    type_callable(operation)(lambda _: lambda a, b: _lanes if a == _lanes else None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (a, b), kind = values, signature.args[1]
        if kind != _lanes:
            b = _repeated(builder, context.cast(builder, b, kind, types.float32))
        return build(builder, a, b)

    for other in (_LanesType, types.Number):
        lower_builtin(operation, _LanesType, other)(lower)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
