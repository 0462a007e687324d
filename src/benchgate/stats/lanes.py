"""Hold one number per replicate in a kernel's value, so that scalar-looking code runs on vector units.

A loop over replicates is vectorised only if LLVM sees fit, and then works through memory. `Lanes` is an LLVM vector:
it stays in registers on any processor, and compiles faster too. Each lane's arithmetic is plain IEEE.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from benchgate.stats.statistic import LANES

CACHE_LINE = 64
_INT32 = ir.IntType(32)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def counts_table(rows: int, kind: type[np.integer[Any]] = np.int32) -> NDArray[Any]:
    """Zeroed (rows, LANES) counts that start on a cache line. Rows that straddle lines are slower to load and store."""
    spare = np.zeros(rows * LANES + CACHE_LINE, kind)
    start = -spare.ctypes.data % CACHE_LINE // spare.itemsize
    return spare[start : start + rows * LANES].reshape(rows, LANES)


def _primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Declare a Numba intrinsic. `typer` maps the types of the arguments to a signature and the code to emit."""
    return cast(Callable[..., Any], intrinsic(typer))


@_primitive
def load(_: Any, table: Any, row: Any) -> Any:
    """Load one row of a C-contiguous (rows, LANES) array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=1)

    return Lanes(table.dtype)(table, types.intp), emit


@_primitive
def store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=1)

    return types.none(table, types.intp, Lanes(table.dtype)), emit


@_primitive
def prefetch(_: Any, table: Any, row: Any) -> Any:
    """Start fetching a row that is needed soon. Sorted items visit the weights in an order no processor foresees."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, LANES * table.dtype.bitwidth // 8, CACHE_LINE):
            builder.call(fetch, [builder.gep(start, [_INT32(offset)]), _INT32(0), _INT32(3), _INT32(1)])

    return types.none(table, types.intp), emit


@_primitive
def lanes_of(_: Any, value: Any, kind: Any) -> Any:
    """Broadcast a number to every lane, or cast other lanes, as the NumPy type `kind`."""
    target = Lanes(kind.instance_type)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _converted(context, builder, values[0], value, target)

    return target(value, kind), emit


@_primitive
def where_above(_: Any, lanes: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """Choose `then` in the lanes whose signed integers are above `limit`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        above = builder.icmp_signed(">", values[0], _converted(context, builder, values[1], limit, lanes))
        return builder.select(above, _converted(context, builder, values[2], then, otherwise), values[3])

    return otherwise(lanes, limit, then, otherwise), emit


@_primitive
def any_above(_: Any, lanes: Any, limit: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        above = builder.icmp_signed(">", values[0], _converted(context, builder, values[1], limit, lanes))
        return builder.icmp_unsigned("!=", builder.bitcast(above, ir.IntType(LANES)), ir.IntType(LANES)(0))

    return types.boolean(lanes, limit), emit


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table = signature.args[0]
    data = context.make_array(table)(context, builder, values[0]).data
    first = builder.gep(data, [builder.mul(values[1], values[1].type(LANES))])
    return builder.bitcast(first, context.get_value_type(Lanes(table.dtype)).as_pointer())


def _converted(context: Any, builder: Any, value: Any, source: Any, target: Lanes) -> Any:
    vector = context.get_value_type(target)
    if not isinstance(source, Lanes):
        one = builder.insert_element(vector(None), context.cast(builder, value, source, target.dtype), _INT32(0))
        return builder.shuffle_vector(one, one, ir.VectorType(_INT32, LANES)(None))
    if source == target:
        return value
    if isinstance(target.dtype, types.Float):
        return (builder.sitofp if source.dtype.signed else builder.uitofp)(value, vector)
    if target.dtype.bitwidth < source.dtype.bitwidth:
        return builder.trunc(value, vector)
    return (builder.sext if source.dtype.signed else builder.zext)(value, vector)


def _define(operators: tuple[Any, ...], on_integers: str, on_floats: str = "") -> None:
    """Overload an operator whose left side is lanes. The right side is converted to their type."""

    @_primitive
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            instruction = getattr(builder, on_floats if isinstance(left.dtype, types.Float) else on_integers)
            return instruction(values[0], _converted(context, builder, values[1], right, left))

        return left(left, right), emit

    def implement(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, Lanes) else None

    for each in operators:
        overload(each, strict=False)(implement)


_define((operator.add, operator.iadd), "add", "fadd")
_define((operator.sub, operator.isub), "sub", "fsub")
_define((operator.mul,), "mul", "fmul")
_define((operator.truediv,), "sdiv", "fdiv")
_define((operator.xor,), "xor")
_define((operator.lshift,), "shl")
_define((operator.rshift,), "lshr")
