#include "kernels/vector/depthwise/adapters/transposing_loops.h"

#include "kernels/api/movement.h"
#include "kernels/vector/arithmetic/arithmetic.h"

namespace plumb::PLUMB_ISA {
namespace {

// Rows of `count` elements that start `step` bytes apart.
template <class Byte>
struct Matrix {
  Byte* data;
  std::ptrdiff_t step;
  std::ptrdiff_t count;
};

// Zipping row i with the row half a tile below it, once for each bit of i, transposes a tile.
template <class Row, int kRows>
PLUMB_INLINE void transpose_tile(Row (&rows)[kRows]) {
  const auto zip = []<int kFirst, int... kLane>(Row a, Row b, std::integral_constant<int, kFirst>,
                                                std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * kRows)...);
  };
  constexpr auto kLaneList = std::make_integer_sequence<int, kRows>();
  PLUMB_UNROLL (round, __builtin_ctz(kRows)) {
    Row zipped[kRows];
    PLUMB_UNROLL (i, kRows / 2) {
      const Row lower = rows[i + kRows / 2];
      zipped[2 * i] = zip(rows[i], lower, std::integral_constant<int, 0>(), kLaneList);
      zipped[2 * i + 1] = zip(rows[i], lower, std::integral_constant<int, kRows / 2>(), kLaneList);
    }
    PLUMB_UNROLL (i, kRows) rows[i] = zipped[i];
  }
}

// Each matrix has as many rows as the other has elements in one. A last tile overlaps its
// neighbour.
template <class T, int kTileBytes = 16>
[[gnu::noinline, gnu::flatten]] void transpose(Matrix<std::byte> to, Matrix<const std::byte> from) {
  using Row = Vector<T, kTileBytes>;
  constexpr std::ptrdiff_t kEdge = kTileBytes / sizeof(T);
  if constexpr (kTileBytes < kVectorBytes && kEdge < 16) {
    if (min(to.count, from.count) >= 2 * kEdge) return transpose<T, 2 * kTileBytes>(to, from);
  }
  const auto for_each_tile = [&](std::ptrdiff_t height, std::ptrdiff_t width) {
    for (std::ptrdiff_t next_y = 0; next_y < to.count; next_y += kEdge) {
      const std::ptrdiff_t y = min(next_y, to.count - height);
      for (std::ptrdiff_t next_x = 0; next_x < from.count; next_x += kEdge) {
        const std::ptrdiff_t x = min(next_x, from.count - width);
        Row rows[kEdge];
        const std::byte* source = from.data + y * from.step + x * sizeof(T);
        PLUMB_UNROLL (i, kEdge) {
          rows[i] = width == kEdge ? load_vector<Row>(source)
                                   : load_first<Row>(source, width * sizeof(T));
          source = opaque(source + (i + 1 < height ? from.step : 0));
        }
        transpose_tile(rows);
        std::byte* target = to.data + x * to.step + y * sizeof(T);
        PLUMB_UNROLL (i, kEdge) {
          if (i >= width) break;
          height == kEdge ? store_vector(target, rows[i])
                          : store_first(target, rows[i], height * sizeof(T));
          target = opaque(target + to.step);
        }
      }
    }
  };
  if (kTileBytes > 16 || min(to.count, from.count) >= kEdge) return for_each_tile(kEdge, kEdge);
  for_each_tile(min(to.count, kEdge), min(from.count, kEdge));
}

auto* transposer_for(std::ptrdiff_t element_bytes) {
  return element_bytes == 1   ? transpose<std::uint8_t>
         : element_bytes == 2 ? transpose<std::uint16_t>
                              : transpose<std::uint32_t>;
}

}  // namespace

void transposing_copy(const KernelCall& call) {
  for_each_box(box_of_tile(call), 1, [](const CopyBox& box) {
    const auto last = load<CopyAxis>(box.axes);
    transposer_for(box.run_bytes)({box.target, box.axis.target_step, last.count},
                                  {box.source, last.source_step, box.axis.count});
  });
}

void run_transposed(const KernelCall& call, KernelFunction* inner_kernel) {
  const auto p = load<ConvParams>(call.params);
  const auto plan = load<TransposePlan>(call.params + sizeof p);
  const std::ptrdiff_t element = p.element_bytes();
  auto* const transposer = transposer_for(element);
  // Calls visit(y, pixels) for each run of adjacent pixels in a plane.
  const auto for_each_run = [&](std::int32_t rows, std::int32_t columns, const ByteStrides& strides,
                                const auto& visit) {
    if (strides.row == columns * element) return visit(0, rows * columns);
    for (std::int32_t y = 0; y < rows; ++y) visit(y, columns);
  };

  std::byte* const inputs = align_up(call.scratch, kCacheLine);
  std::byte* const results = inputs + plan.inputs_bytes;
  const InputRows inner_input = {inputs};
  const OutputRows inner_output = {results};
  for (std::ptrdiff_t slab = call.tile.blocks.begin; slab < call.tile.blocks.end; ++slab) {
    const std::byte* const params =
        call.params + sizeof p + kTransposedSlabsOffset + slab * plan.slab_bytes;
    const auto inner = load<ConvParams>(params);
    const std::ptrdiff_t channel = slab * plan.slab_channels;
    for_each_run(p.y.input, p.x.input, p.input, [&](std::int32_t y, std::int32_t pixels) {
      transposer({inputs + y * inner.input.row, inner.input.column, inner.groups},
                 {call.inputs[0].row(call.tile.image, y, p.input) + channel * p.input.channel,
                  p.input.channel, pixels});
    });
    inner_kernel({params, &inner_input, &inner_output, results + plan.results_bytes,
                  plan.tiles[slab + 1 < plan.slabs ? 1 : 0]});
    for_each_run(p.y.output, p.x.output, p.output, [&](std::int32_t y, std::int32_t pixels) {
      transposer({call.outputs[0].row(call.tile.image, y, p.output) +
                      channel * p.group_outputs * p.output.channel,
                  p.output.channel, pixels},
                 {results + y * inner.output.row, inner.output.column, inner.output_channels()});
    });
  }
}

}  // namespace plumb::PLUMB_ISA
