// Packs a right operand of float32 or int8 whose values are adjacent along one of its two axes. See
// kernels/api/packed_matrix.h.
#include "kernels/vector/common/matrix_transpose.h"
#include "kernels/vector/isa/vector.h"
#include "kernels/vector/matmul/matmul.h"

namespace plumb::PLUMB_ISA {
namespace {

// Where the depth is adjacent, each column is already a list of words.
void transpose_words(const PackMatrixParams& p, const std::byte* source, std::ptrdiff_t columns,
                     std::byte* steps) {
  const std::ptrdiff_t column_bytes = std::ptrdiff_t{p.matrix.depth} * p.depth_stride;
  const std::ptrdiff_t whole = column_bytes / kWordBytes;
  for (std::ptrdiff_t step = columns < kLanes ? 0 : whole; step < p.matrix.span_steps(); ++step) {
    store_vector(steps + step * kVectorBytes, U8{});
  }
  if (whole > 0) {
    transposer_for(kWordBytes)({steps, kVectorBytes, columns}, {source, p.column_stride, whole});
  }
  for (std::ptrdiff_t at = whole * kWordBytes; at < column_bytes; ++at) {
    for (std::ptrdiff_t column = 0; column < columns; ++column) {
      steps[whole * kVectorBytes + column * kWordBytes + at % kWordBytes] =
          source[column * p.column_stride + at];
    }
  }
}

void copy_floats(const PackMatrixParams& p, const std::byte* source, std::ptrdiff_t columns,
                 std::byte* steps) {
  const std::ptrdiff_t stride = p.depth_stride;
  for (std::ptrdiff_t k = 0, depth = p.matrix.depth; k < depth; ++k) {
    store_vector(steps + k * kVectorBytes,
                 load_first<F32>(source + k * stride, columns * kWordBytes));
  }
}

void interleave_bytes(const PackMatrixParams& p, const std::byte* source, std::ptrdiff_t columns,
                      std::byte* steps) {
  const std::ptrdiff_t stride = p.depth_stride;
  for (std::ptrdiff_t k = 0, depth = p.matrix.depth; k < depth; k += 4, steps += kVectorBytes) {
    const std::byte* rows[4];
    Bytes16 padded[4];
    PLUMB_UNROLL (i, 4) {
      if (columns == kLanes && k + i < depth) {
        rows[i] = source + (k + i) * stride;
      } else {
        padded[i] =
            k + i < depth ? load_first<Bytes16>(source + (k + i) * stride, columns) : Bytes16{};
        rows[i] = reinterpret_cast<const std::byte*>(&padded[i]);
      }
    }
    store_vector(steps, load_quads(rows, 4, 0));
  }
}

// The first half of every word, and then every second half.
PLUMB_INLINE I16 split_words(I16 halves) {
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) PLUMB_INLINE_LAMBDA {
    return __builtin_shufflevector(halves, halves, 2 * kLane..., (2 * kLane + 1)...);
  }
  (std::make_integer_sequence<int, kLanes>());
}

// Writes the totals of a strip of bytes, and splits its words if the format says so.
void finish_bytes(const PackedMatrix& matrix, std::byte* strip) {
  U32 totals = {};
  std::byte* step = strip + kVectorBytes;
  for (std::int32_t left = matrix.span_steps(); left > 0; --left, step += kVectorBytes) {
    const auto halves = load_vector<I16>(step);
    const I16 pairs = (as<I16>(as<U16>(halves) << 8) >> 8) + (halves >> 8);
    totals += as<U32>((as<I32>(as<U32>(pairs) << 16) >> 16) + (as<I32>(pairs) >> 16));
    if (matrix.strip.splits_words) store_vector(step, split_words(halves));
  }
  store_vector(strip, totals);
}

}  // namespace

void pack_matrix(const KernelCall& call) {
  const auto p = load<PackMatrixParams>(call.params);
  const Batches::Offsets batch = p.batches.offsets(call.tile.image);
  const std::ptrdiff_t strip_bytes = p.matrix.span_start(1) * kVectorBytes;
  const bool are_bytes = p.matrix.value_bits == 8;
  const auto pack = p.depth_stride == p.matrix.value_bits / 8 ? transpose_words
                    : are_bytes                               ? interleave_bytes
                                                              : copy_floats;
  for (std::ptrdiff_t index = call.tile.blocks.begin; index < call.tile.blocks.end; ++index) {
    std::byte* const strip = call.outputs[0].data + batch.output + index * strip_bytes;
    pack(p, call.inputs[0].data + batch.right + index * kLanes * p.column_stride,
         min<std::ptrdiff_t>(kLanes, p.matrix.columns - index * kLanes),
         strip + p.matrix.span_start(0) * kVectorBytes);
    if (are_bytes) finish_bytes(p.matrix, strip);
  }
}

}  // namespace plumb::PLUMB_ISA
