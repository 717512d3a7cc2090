"""32 floats as one value in compiled code, which LLVM keeps in the processor's vector registers.

A cell of HOG is one such value. Loops written with it run faster than those that LLVM must
vectorise itself, and compile in a fraction of the time. Values add, subtract and multiply, also by
a number, and `min` clips them. `load_pixel` gives such a value of 4 floats. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES, PIXEL = 32, 4
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"{count} lanes")
        self.count = count


_lanes = _LanesType(LANES)


@register_model(_LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(_FLOAT, kind.count))


def _address(context: Any, builder: Any, array: Any, values: Any, count: int) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    vector = ir.VectorType(context.get_data_type(array.dtype), count)
    return builder.bitcast(builder.gep(data, [values[1]]), vector.as_pointer())


def _loader(count: int) -> Callable:
    def load(_typing: Any, array: Any, at: Any) -> Any:
        """From a contiguous array of float32 or bytes, at an index into the flattened array."""

        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            stored = builder.load(_address(context, builder, array, values, count), align=1)
            if array.dtype == types.float32:
                return stored
            convert = builder.sitofp if array.dtype.signed else builder.uitofp
            return convert(stored, ir.VectorType(_FLOAT, count))

        fits = array.layout == "C" and array.dtype in (types.float32, types.int8, types.uint8)
        return (_LanesType(count)(array, types.intp), generate) if fits else None

    return load


def _store(_typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Into float32, or rounded down into uint8."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        stored, address = values[2], _address(context, builder, array, values, lanes.count)
        if array.dtype == types.uint8:
            stored = builder.fptosi(stored, ir.VectorType(_INDEX, lanes.count))
            stored = builder.trunc(stored, ir.VectorType(ir.IntType(8), lanes.count))
        builder.store(stored, address, align=1)
        return context.get_dummy_value()

    fits = array.layout == "C" and array.dtype in (types.float32, types.uint8)
    return (types.void(array, types.intp, lanes), generate) if fits else None


def _repeated(builder: Any, number: Any, count: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(_FLOAT, count)(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, count)(None))


def _spread(_typing: Any, number: Any) -> Any:
    """A number in every lane."""
    return _lanes(types.float32), lambda _, builder, __, values: _repeated(builder, values[0])


def _total(_typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, values[0].type])
        add = builder.module.declare_intrinsic(f"llvm.vector.reduce.fadd.v{LANES}f32", fnty=kind)
        return builder.call(add, [_FLOAT(0), values[0]], fastmath=["fast"])

    return types.float32(_lanes), generate


load: Any = intrinsic(_loader(LANES))
load_pixel: Any = intrinsic(_loader(PIXEL))
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
total: Any = intrinsic(_total)


def _define(operation: Callable, build: Callable[[Any, Any, Any], Any]) -> None:
    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, _LanesType) else None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (a, b), kind = values, signature.args[1]
        if not isinstance(kind, _LanesType):
            b = _repeated(builder, context.cast(builder, b, kind, types.float32), a.type.count)
        return build(builder, a, b)

    for other in (_LanesType, types.Number):
        lower_builtin(operation, _LanesType, other)(lower)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
