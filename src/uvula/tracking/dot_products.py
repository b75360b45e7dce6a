"""The inner loop of every network layer: dot products of bytes, on the processor's vector unit.

numba cannot find these instructions by itself, so the loop is written for LLVM directly. Inputs
stay below 128, which keeps every sum exact. So all processors give the same answer.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from uvula.compiled import kernel
from uvula.shape.arrays import Array

LARGEST_INPUT = 127
ROW_MULTIPLE = 8
COLUMN_MULTIPLE = 32
"""Outputs come in whole tiles of rows and columns."""

_BYTE = ir.IntType(8)
_SHORT = ir.IntType(16)
_INT = ir.IntType(32)
_FLOAT = ir.FloatType()


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _with_vnni(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    name = f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}"
    # LLVM reads this older form, with the bytes as words, in every version.
    words = [builder.bitcast(vector, sums.type) for vector in (inputs, weights)]
    return _call(builder, name, sums.type, sums, *words)


def _with_avx2(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    shorts = ir.VectorType(_SHORT, 16)
    pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, inputs, weights)
    return builder.add(sums, _call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, shorts(1)))


def _with_neon(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    return _call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, inputs, weights)


def _with_plain_arithmetic(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    wide = ir.VectorType(_INT, inputs.type.count)
    products = builder.mul(builder.sext(inputs, wide), builder.sext(weights, wide))
    for first in range(4):
        every_fourth = sums.type(list(range(first, wide.count, 4)))
        sums = builder.add(sums, builder.shuffle_vector(products, products, every_fourth))
    return sums


class _Instructions(NamedTuple):
    add_products: Callable[[Any, Any, Any, Any], Any]
    """Adds to each lane of the sums the dot product of four inputs and four weights."""
    lanes: int
    rows: int
    vectors: int
    """A tile holds `rows` by `vectors` vectors of sums, as many as fit in the registers."""


def _instructions() -> _Instructions:
    _, processor, listed = cpu_target.target_context.codegen().magic_tuple()
    features = listed.split(",")
    if "+avx512vnni" in features:
        return _Instructions(_with_vnni, lanes=16, rows=8, vectors=2)
    if "+avxvnni" in features:
        return _Instructions(_with_vnni, lanes=8, rows=4, vectors=2)
    if "+avx2" in features:
        return _Instructions(_with_avx2, lanes=8, rows=4, vectors=2)
    # LLVM lists no features for Apple's processors.
    if "+dotprod" in features or processor.startswith("apple-m"):
        return _Instructions(_with_neon, lanes=4, rows=4, vectors=4)
    return _Instructions(_with_plain_arithmetic, lanes=4, rows=4, vectors=2)


_ADD_PRODUCTS, _LANES, _ROWS, _VECTORS = _instructions()


@kernel
def multiply(
    inputs: Array, taps: Array, weights: Array, scales: Array, biases: Array, outputs: Array
) -> None:
    """Each row of `outputs` from the rows of `inputs` that its row of `taps` names.

    inputs: bytes (any, channels). weights: signed bytes (taps × channels / 4, columns, 4).
    scales: (columns,). biases: (period, columns), repeated down the outputs.
    Outputs that are bytes are rounded and held between 0 and `LARGEST_INPUT`, which is the ReLU.
    """
    for row in range(0, len(outputs), _ROWS):
        bias_row = row % len(biases)
        for column in range(0, len(scales), _LANES * _VECTORS):
            _tile(inputs, taps, weights, scales, biases, outputs, row, bias_row, column)


def _tile_signature(
    typing_context: Any,
    inputs: Any,
    taps: Any,
    weights: Any,
    scales: Any,
    biases: Any,
    outputs: Any,
    row: Any,
    bias_row: Any,
    column: Any,
) -> Any:
    return types.none(inputs, taps, weights, scales, biases, outputs, row, bias_row, column), _emit


_tile: Any = intrinsic(_tile_signature)


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """One tile: sum its products in registers, then scale, shift and store them."""
    kinds, (row, bias_row, column) = signature.args[:6], arguments[6:]
    arrays = [
        context.make_array(k)(context, builder, a)
        for k, a in zip(kinds, arguments[:6], strict=True)
    ]
    inputs, taps, weights, scales, biases, outputs = zip(kinds, arrays, strict=True)
    ints, floats = ir.VectorType(_INT, _LANES), ir.VectorType(_FLOAT, _LANES)
    bytes_ = ir.VectorType(_BYTE, 4 * _LANES)
    index = row.type
    rows = [builder.add(row, index(step)) for step in range(_ROWS)]
    columns = [builder.add(column, index(step * _LANES)) for step in range(_VECTORS)]
    cells = list(product(range(_ROWS), range(_VECTORS)))

    def pointer(array: Any, kind: Any, *indices: Any) -> Any:
        place = cgutils.get_item_pointer(context, builder, array[0], array[1], indices)
        return builder.bitcast(place, kind.as_pointer())

    def load(array: Any, kind: Any, *indices: Any) -> Any:
        return builder.load(pointer(array, kind, *indices), align=1)

    sums = {cell: cgutils.alloca_once_value(builder, ints(0)) for cell in cells}
    groups = builder.udiv(builder.extract_value(inputs[1].shape, 1), index(4))
    with cgutils.for_range(builder, builder.extract_value(taps[1].shape, 1)) as tap:
        sources = [builder.zext(load(taps, _INT, at, tap.index), index) for at in rows]
        starts = [pointer(inputs, _INT, source, index(0)) for source in sources]
        with cgutils.for_range(builder, groups) as group:
            depth = builder.add(builder.mul(tap.index, groups), group.index)
            factors = [load(weights, bytes_, depth, at, index(0)) for at in columns]
            for step, vector in cells:
                four = builder.load(builder.gep(starts[step], [group.index]), align=1)
                first_lane = builder.insert_element(ints(0), four, _INT(0))
                repeated = builder.shuffle_vector(first_lane, first_lane, ints(0))
                total = builder.load(sums[step, vector])
                total = _ADD_PRODUCTS(
                    builder, total, builder.bitcast(repeated, bytes_), factors[vector]
                )
                builder.store(total, sums[step, vector])

    for step, vector in cells:
        at = columns[vector]
        value = builder.fmul(
            builder.sitofp(builder.load(sums[step, vector]), floats), load(scales, floats, at)
        )
        value = builder.fadd(value, load(biases, floats, builder.add(bias_row, index(step)), at))
        if outputs[0].dtype == types.uint8:
            value = builder.fadd(value, floats(0.5))
            for comparison, limit in ((">", floats(0.0)), ("<", floats(float(LARGEST_INPUT)))):
                value = builder.select(builder.fcmp_ordered(comparison, value, limit), value, limit)
            value = builder.trunc(builder.fptosi(value, ints), ir.VectorType(_BYTE, _LANES))
        builder.store(value, pointer(outputs, value.type, rows[step], at), align=1)
