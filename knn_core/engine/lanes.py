"""Vector arithmetic for kernels: float32 values side by side, one lane for each query.

A value is one row of `LANES` numbers, or a tile of `TILE` such rows, and lives in the processor's
registers. Operators broadcast as in NumPy. LLVM maps them to whatever instructions the machine has.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

# A tile of running sums must fit in the registers.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES  # those that numba targets
LANES, TILE = (32, 8) if "+avx512f" in _FEATURES.split(",") else (16, 4)

_INT = ir.IntType(32)
_ROW = ir.VectorType(ir.FloatType(), LANES)
_WHOLE_ROW = ir.VectorType(_INT, LANES)
_HALVES = ir.VectorType(ir.IntType(16), 2 * LANES)


def aligned(rows: int, kind: Any = np.float32) -> Any:
    """An empty array of shape (rows, LANES). A load across two cache lines would cost double."""
    spare = np.empty(rows * LANES + 16, dtype=kind)
    skip = -spare.__array_interface__["data"][0] % 64 // spare.itemsize
    return spare[skip : skip + rows * LANES].reshape(rows, LANES)


class _Lanes(types.Type):
    def __init__(self, rows: int) -> None:
        self.rows = rows
        super().__init__(f"Lanes({rows})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.ArrayType(_ROW, kind.rows))


def _repeat(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    return builder.shuffle_vector(builder.insert_element(empty, scalar, _INT(0)), empty, _WHOLE_ROW(None))


def _rows(context: Any, builder: Any, kind: Any, value: Any, count: int) -> list[Any]:
    if isinstance(kind, _Lanes):
        return [builder.extract_value(value, row % kind.rows) for row in range(count)]
    return [_repeat(builder, context.cast(builder, value, kind, types.float32))] * count


def _address(context: Any, builder: Any, kind: Any, values: Any, width: int = LANES) -> Any:
    """Of `array[row]`. A width that is known when compiling saves a register and a multiplication."""
    array, row = values[:2]
    return builder.gep(context.make_array(kind)(context, builder, array).data, [builder.mul(row, row.type(width))])


def _vector(builder: Any, address: Any, element: Any) -> Any:
    return builder.bitcast(address, ir.VectorType(element, LANES).as_pointer())


def _call(builder: Any, name: str, result: Any, row: Any) -> Any:
    signature = ir.FunctionType(result, [_ROW])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32"), [row])


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _typed(apply: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """The signature and the code that apply one row's operation to every row."""
    count = max(getattr(kind, "rows", 1) for kind in kinds)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [_rows(context, builder, *pair, count) for pair in zip(signature.args, values, strict=True)]
        return cgutils.pack_array(builder, [apply(builder, *row) for row in zip(*operands, strict=True)])

    return _Lanes(count)(*kinds), generate


def _unary(apply: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a: _typed(apply, a))


def _binary(apply: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a, b: _typed(apply, a, b))


def _ternary(apply: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a, b, c: _typed(apply, a, b, c))


def _define_operator(symbol: Any, instruction: str) -> None:
    operation = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    @overload(symbol, jit_options={"forceinline": True})
    def choose(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (numba compares it with the lambda)
        return (lambda a, b: operation(a, b)) if isinstance(a, _Lanes) or isinstance(b, _Lanes) else None


for _symbol, _name in {
    operator.add: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}.items():
    _define_operator(_symbol, _name)

fill = _unary(lambda builder, a: a)
absolute = _unary(lambda builder, a: _call(builder, "fabs", _ROW, a))
floor = _unary(lambda builder, a: _call(builder, "floor", _ROW, a))
root = _unary(lambda builder, a: _call(builder, "sqrt", _ROW, a))
unless_equal = _ternary(lambda builder, a, b, c: builder.select(builder.fcmp_ordered("==", a, b), _ROW(None), c))
# A float's bits, read as a whole number, rise with its logarithm.
to_bits = _unary(lambda builder, a: builder.sitofp(builder.bitcast(a, _WHOLE_ROW), _ROW))
from_bits = _unary(lambda builder, a: builder.bitcast(builder.fptosi(a, _WHOLE_ROW), _ROW))
# Both give their second argument when the first is NaN.
lesser = _binary(_smaller)
greater = _binary(_larger)


def _of_whole_numbers(name: str) -> Any:
    def apply(builder: Any, a: Any, b: Any) -> Any:
        kind = ir.FunctionType(_WHOLE_ROW, [_WHOLE_ROW] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}i32")
        return builder.bitcast(builder.call(function, [builder.bitcast(each, _WHOLE_ROW) for each in (a, b)]), _ROW)

    return _binary(apply)


# The same for numbers that are not negative, by their bits. LLVM would store `lesser` with a slow masked write.
lesser_bits, greater_bits = _of_whole_numbers("smin"), _of_whole_numbers("smax")


@_binary
def paired(builder: Any, a: Any, b: Any) -> Any:
    """Two numbers rounded to 16-bit whole ones, in the bits of one float."""
    # From 2**23 up, a float's last bits are a whole number's.
    low, high = (builder.fadd(each, _ROW([1.5 * 2**23] * LANES)) for each in (a, b))
    low, high = (builder.bitcast(each, _WHOLE_ROW) for each in (low, high))
    both = builder.or_(builder.and_(low, _WHOLE_ROW([0xFFFF] * LANES)), builder.shl(high, _WHOLE_ROW([16] * LANES)))
    return builder.bitcast(both, _ROW)


@_ternary
def add_products(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """The bits of `total` plus both products of the pairs `a` and `b`. On x86 LLVM makes the products one `pmaddwd`."""
    wide = ir.VectorType(_INT, 2 * LANES)
    products = builder.mul(*(builder.sext(builder.bitcast(each, _HALVES), wide) for each in (a, b)))
    halves = (builder.shuffle_vector(products, products, _WHOLE_ROW([*range(i, 2 * LANES, 2)])) for i in (0, 1))
    return builder.bitcast(builder.add(builder.bitcast(total, _WHOLE_ROW), builder.add(*halves)), _ROW)


@_ternary
def take_overlap(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """`total - 2 * lesser(a, b)`, a row at a time: a whole tile of the lesser would not fit in the registers."""
    overlap = builder.fmul(_smaller(builder, a, b), _ROW([-2.0] * LANES), flags=["contract"])
    return builder.fadd(total, overlap, flags=["contract"])


@intrinsic
def zeros(typing: Any) -> Any:
    """A tile of zeros."""
    return _Lanes(TILE)(), lambda context, builder, signature, values: ir.ArrayType(_ROW, TILE)(None)


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """`array[row]`, from a float32 array of shape (rows, LANES)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _vector(builder, _address(context, builder, array, values), ir.FloatType())
        return cgutils.pack_array(builder, [builder.load(address, align=4)])

    return _Lanes(1)(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """`array[row] = value`. A tile fills `TILE` rows."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _vector(builder, _address(context, builder, array, values), ir.FloatType())
        for step, lanes in enumerate(_rows(context, builder, value, values[2], getattr(value, "rows", 1))):
            builder.store(lanes, builder.gep(first, [_INT(step)]), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, value), generate


@intrinsic
def column(typing: Any, array: Any, row: Any) -> Any:
    """`array[row]`, from an array of shape (rows, TILE), as a tile: each number is repeated across the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _address(context, builder, array, values, TILE)
        numbers = [builder.load(builder.gep(first, [_INT(step)])) for step in range(TILE)]
        return cgutils.pack_array(builder, [_repeat(builder, number) for number in numbers])

    return _Lanes(TILE)(array, types.intp), generate


@intrinsic
def prefetch(typing: Any, array: Any, cell: Any) -> Any:
    """Start bringing `array.flat[cell]` into the cache. The cell need not exist."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, values, 1), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(_INT, (0, 3, 1))])  # to read, soon, as data
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


@intrinsic
def outside(typing: Any, array: Any, row: Any, low: Any, high: Any, scale: Any) -> Any:
    """How far `array[row]` is beyond the range from `low` to `high`, or negative if inside. Scaled like `offsets`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = builder.load(_vector(builder, _address(context, builder, array, values), ir.DoubleType()), align=8)
        low, high, scale = (_repeat(builder, value) for value in values[2:])
        gap = _larger(builder, builder.fsub(low, given), builder.fsub(given, high))
        return cgutils.pack_array(builder, [builder.fptrunc(builder.fmul(gap, scale), _ROW)])

    return _Lanes(1)(array, types.intp, types.float64, types.float64, types.float64), generate


@intrinsic
def offsets(typing: Any, array: Any, row: Any, origin: Any, scale: Any) -> Any:
    """`(array[row] - origin) * scale`, worked out in float64 and only then rounded."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _vector(builder, _address(context, builder, array, values), ir.DoubleType())
        moved = builder.fsub(builder.load(address, align=8), _repeat(builder, values[2]))
        return cgutils.pack_array(builder, [builder.fptrunc(builder.fmul(moved, _repeat(builder, values[3])), _ROW)])

    return _Lanes(1)(array, types.intp, types.float64, types.float64), generate


@intrinsic
def within(typing: Any, value: Any, limit: Any) -> Any:
    """A bit for each lane, set unless every row of `value` is known to exceed `limit` there. NaN is not known."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (bound,) = _rows(context, builder, limit, values[1], 1)
        rows = _rows(context, builder, value, values[0], value.rows)
        # Widened, the comparisons are joined where they lie, and narrowed to bits only once.
        mask = reduce(builder.or_, (builder.sext(builder.fcmp_unordered("<=", row, bound), _WHOLE_ROW) for row in rows))
        bits = builder.bitcast(builder.icmp_signed("<", mask, _WHOLE_ROW(None)), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(value, limit), generate


@intrinsic
def smallest_bits(typing: Any, value: Any) -> Any:
    """The bits of the smallest lane. For numbers that are not negative, bits sort as the numbers do."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.extract_value(values[0], 0), _WHOLE_ROW)
        name = f"llvm.vector.reduce.umin.v{LANES}i32"
        least = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INT, [_WHOLE_ROW]), name)
        return builder.zext(builder.call(least, [bits]), ir.IntType(64))

    return types.int64(value), generate
