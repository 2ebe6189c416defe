"""Vectors of 16 floats for Numba kernels, which LLVM maps onto whatever SIMD registers the processor has.

Numba's own vectoriser gives up on loops with many accumulators, so the kernels say what they mean.
These functions exist only inside kernels. Arrays must be contiguous; an index counts elements, and is not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
INT, FLOAT = ir.IntType(32), ir.FloatType()
FLOATS, INTS = ir.VectorType(FLOAT, LANES), ir.VectorType(INT, LANES)


class LanesType(types.Type):  # type: ignore[misc]
    pass


lanes = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def _instruction(result: Any, *operands: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a function that emits LLVM code callable from kernels.

    Each operand is converted to its given type; for `types.Array`, the emitter gets a pointer to the data.
    """

    def wrap(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, values[0]), signature.args[0], operands, strict=True)
            emitted = emit(builder, *(_convert(context, builder, *operand) for operand in given))
            return context.get_dummy_value() if result is types.none else emitted

        def typer(context: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        compiled: Callable[..., Any] = intrinsic(typer)
        return compiled

    return wrap


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if wanted is types.Array:
        return context.make_array(kind)(context, builder, value).data
    if wanted is lanes and kind is not lanes:
        return _splat(builder, context.cast(builder, value, kind, types.float32))
    return context.cast(builder, value, kind, wanted)


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, INT(0))
    return _pick(builder, first, first, [0] * LANES)


def _pick(builder: Any, first: Any, second: Any, places: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT, len(places))(list(places)))


def _join(builder: Any, first: Any, second: Any) -> Any:
    return _pick(builder, first, second, range(2 * first.type.count))


def _address(builder: Any, data: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def _read(builder: Any, data: Any, index: Any, kind: Any) -> Any:
    return builder.load(_address(builder, data, index, kind), align=1)


def _write(builder: Any, data: Any, index: Any, value: Any) -> None:
    builder.store(value, _address(builder, data, index, value.type), align=1)


def _call(builder: Any, name: str, result: Any, *arguments: Any, fastmath: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments, fastmath=fastmath
    )


def _define_operator(symbol: Any, name: str) -> None:
    apply = _instruction(lanes, lanes, lanes)(lambda builder, *pair: getattr(builder, name)(*pair, flags=["contract"]))

    def choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if lanes in (left, right) else None

    overload(symbol, jit_options={"forceinline": True})(choose)


for _name, _operator in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _operator)
    _define_operator(getattr(operator, f"i{_name}"), _operator)


@_instruction(lanes, lanes)
def filled(builder: Any, value: Any) -> Any:
    return value


@_instruction(lanes, lanes)
def absolute(builder: Any, value: Any) -> Any:
    return _call(builder, "fabs.v16f32", FLOATS, value)


@_instruction(lanes, lanes)
def root(builder: Any, value: Any) -> Any:
    return _call(builder, "sqrt.v16f32", FLOATS, value)


@_instruction(lanes, lanes, lanes, lanes, lanes)
def if_greater(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


@_instruction(types.float32, lanes)
def total(builder: Any, value: Any) -> Any:
    return _call(builder, "vector.reduce.fadd.v16f32", FLOAT, FLOAT(-0.0), value, fastmath=("reassoc",))


@_instruction(lanes, types.Array, types.intp)
def load(builder: Any, data: Any, index: Any) -> Any:
    """16 float32 or uint8 values."""
    values = _read(builder, data, index, ir.VectorType(data.type.pointee, LANES))
    return values if values.type == FLOATS else builder.uitofp(values, FLOATS)


@_instruction(types.none, types.Array, types.intp, lanes)
def store(builder: Any, data: Any, index: Any, value: Any) -> None:
    _write(builder, data, index, value)


@_instruction(types.uint64, types.Array, types.intp)
def load_word(builder: Any, data: Any, index: Any) -> Any:
    """Eight bytes from any position, such as two neighbouring pixels."""
    return _read(builder, data, index, ir.IntType(64))


@_instruction(lanes, types.Array, types.intp, types.int32)
def load_byte_of_words(builder: Any, data: Any, index: Any, byte: Any) -> Any:
    """The same byte of each of 16 uint64 words."""
    halves = _read(builder, data, index, ir.VectorType(INT, 2 * LANES))
    low, high = (_pick(builder, halves, halves, range(first, 2 * LANES, 2)) for first in (0, 1))
    half = builder.select(builder.icmp_unsigned("<", byte, INT(4)), low, high)
    shifted = builder.lshr(half, _splat(builder, builder.shl(builder.and_(byte, INT(3)), INT(3))))
    return builder.sitofp(builder.and_(shifted, _splat(builder, INT(255))), FLOATS)


@_instruction(types.none, types.Array, types.intp, types.Array)
def store_transposed(builder: Any, data: Any, index: Any, square: Any) -> None:
    """A 16x16 float32 array of values in 0..255, transposed and truncated to 256 bytes."""
    words = [INTS(None)] * 4
    for row in range(LANES):
        whole = builder.fptosi(_read(builder, square, INT(row * LANES), FLOATS), INTS)
        words[row // 4] = builder.or_(words[row // 4], builder.shl(whole, _splat(builder, INT(8 * (row % 4)))))
    order = [column + LANES * word for column in range(LANES) for word in range(4)]
    _write(builder, data, index, _pick(builder, _join(builder, *words[:2]), _join(builder, *words[2:]), order))


@_instruction(lanes, types.Array, types.intp, types.intp, types.intp)
def box_sum(builder: Any, data: Any, corner: Any, across: Any, down: Any) -> Any:
    """The 16 sums over a box, from an int32 integral image. Overflow wraps around, and so cancels."""
    places = [
        corner,
        builder.add(corner, across),
        builder.add(corner, down),
        builder.add(builder.add(corner, down), across),
    ]
    top_left, top_right, bottom_left, bottom_right = (_read(builder, data, place, INTS) for place in places)
    return builder.sitofp(builder.sub(builder.add(top_left, bottom_right), builder.add(top_right, bottom_left)), FLOATS)
