"""Vector arithmetic for kernels: float32 values side by side, one lane for each query.

A value is one row of `LANES` numbers, or a tile of `TILE` such rows, and lives in the processor's
registers. Operators broadcast as in NumPy. LLVM maps them to whatever instructions the machine has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

# A tile of running sums must fit in the registers.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES  # those that numba targets
LANES = 32 if "+avx512f" in _FEATURES.split(",") else 8
TILE = 8

_INT = ir.IntType(32)
_ROW = ir.VectorType(ir.FloatType(), LANES)
_WHOLE_ROW = ir.VectorType(_INT, LANES)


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


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any = None) -> Any:
    column = row.type(0) if column is None else column
    view = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, view, [row, column])


def _vector(builder: Any, address: Any, element: Any) -> Any:
    return builder.bitcast(address, ir.VectorType(element, LANES).as_pointer())


def _call(builder: Any, name: str, result: Any, row: Any) -> Any:
    signature = ir.FunctionType(result, [_ROW])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32"), [row])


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
# A float's bits, read as a whole number, rise with its logarithm.
to_bits = _unary(lambda builder, a: builder.sitofp(builder.bitcast(a, _WHOLE_ROW), _ROW))
from_bits = _unary(lambda builder, a: builder.bitcast(builder.fptosi(a, _WHOLE_ROW), _ROW))
# Both give their second argument when the first is NaN.
lesser = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
greater = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def zeros(typing: Any) -> Any:
    """A tile of zeros."""
    return _Lanes(TILE)(), lambda context, builder, signature, values: ir.ArrayType(_ROW, TILE)(None)


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """`array[row]`, from a float32 array of shape (rows, LANES)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _vector(builder, _address(context, builder, array, *values), ir.FloatType())
        return cgutils.pack_array(builder, [builder.load(address, align=4)])

    return _Lanes(1)(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """`array[row] = value`. A tile fills `TILE` rows."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _vector(builder, _address(context, builder, array, *values[:2]), ir.FloatType())
        for step, lanes in enumerate(_rows(context, builder, value, values[2], getattr(value, "rows", 1))):
            builder.store(lanes, builder.gep(first, [_INT(step)]), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, value), generate


@intrinsic
def column(typing: Any, array: Any, row: Any, feature: Any) -> Any:
    """`array[row : row + TILE, feature]` as a tile, each number repeated across the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = [builder.add(values[1], values[1].type(step)) for step in range(TILE)]
        addresses = [_address(context, builder, array, values[0], each, values[2]) for each in rows]
        return cgutils.pack_array(builder, [_repeat(builder, builder.load(address)) for address in addresses])

    return _Lanes(TILE)(array, types.intp, types.intp), generate


@intrinsic
def offsets(typing: Any, array: Any, row: Any, origin: Any, scale: Any) -> Any:
    """`(array[row] - origin) * scale`, worked out in float64 and only then rounded."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _vector(builder, _address(context, builder, array, *values[:2]), ir.DoubleType())
        moved = builder.fsub(builder.load(address, align=8), _repeat(builder, values[2]))
        return cgutils.pack_array(builder, [builder.fptrunc(builder.fmul(moved, _repeat(builder, values[3])), _ROW)])

    return _Lanes(1)(array, types.intp, types.float64, types.float64), generate


@intrinsic
def within(typing: Any, value: Any, limit: Any) -> Any:
    """A bit for each lane, set unless every row of `value` is known to exceed `limit` there. NaN is not known."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (bound,) = _rows(context, builder, limit, values[1], 1)
        mask = ir.IntType(LANES)(0)
        for lanes in _rows(context, builder, value, values[0], value.rows):
            mask = builder.or_(mask, builder.bitcast(builder.fcmp_unordered("<=", lanes, bound), mask.type))
        return builder.zext(mask, ir.IntType(64))

    return types.int64(value, limit), generate


@intrinsic
def smallest_bits(typing: Any, value: Any) -> Any:
    """The bits of the smallest lane. For numbers that are not negative, bits sort as the numbers do."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.extract_value(values[0], 0), _WHOLE_ROW)
        name = f"llvm.vector.reduce.umin.v{LANES}i32"
        reduce = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INT, [_WHOLE_ROW]), name)
        return builder.zext(builder.call(reduce, [bits]), ir.IntType(64))

    return types.int64(value), generate
