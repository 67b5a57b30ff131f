// The paired method's loops. packer.h explains the method.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/common/padding.h"
#include "kernels/vector/common/tiling.h"
#include "kernels/vector/depthwise/adapters/adapted_loops.h"
#include "kernels/vector/depthwise/paired/packer.h"

namespace plumb::PLUMB_ISA {
namespace paired {

using namespace plumb::paired;

namespace {

constexpr int kBlockChannels = kBlockVectors * kLanes;
using Block = PackedBlock<Multiplication::pairs, kBlockVectors>;

// A cache tile whose inputs have been listed. The addresses are those of channel 0.
struct ListedTile {
  const std::byte* buffer;       // The indirection buffer.
  std::ptrdiff_t buffer_stride;  // From one input column's addresses to the next's.
  std::byte* output;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
  std::int32_t rows;
  std::int32_t columns;
};

// Slides one block along each row of a cache tile. T is the type of the inputs.
template <class T, int kFilter, int kStride>
class Slide {
 public:
  template <Rescaling kRescaling>
  PLUMB_NOINLINE PLUMB_FLATTEN static void run(const ListedTile& tile,
                                               const Requantizer& requantizer, Block block,
                                               std::ptrdiff_t channel) {
    const std::ptrdiff_t column_stride = tile.column_stride;
    const std::ptrdiff_t buffer_stride = tile.buffer_stride;
    for (std::ptrdiff_t row = 0; row < tile.rows; ++row) {
      I32 sums[kOpen][2] = {};  // sums[0] is the next output to be finished.
      const std::byte* buffer = tile.buffer + row * kStride * kAddressBytes;
      const auto add_next_columns = [&](int tap) PLUMB_INLINE_LAMBDA {
        // The constants are too many for registers. This keeps the compiler from copying them to
        // the stack, when it can as well load them from the block.
        block.bytes = opaque(block.bytes);
        add_columns(sums, {buffer, buffer + buffer_stride}, channel, block, tap);
        buffer += 2 * buffer_stride;
      };
      PLUMB_UNROLL (i, kLead / 2) add_next_columns(kFilter - kStride - kLead + 2 * i);
      std::byte* address = tile.output + row * tile.row_stride + channel;
      // Adds the last columns of one or two outputs, and stores them.
      const auto finish = [&](int outputs) PLUMB_INLINE_LAMBDA {
        PLUMB_UNROLL (i, kStride) add_next_columns(kFilter - kStride + 2 * i);
        I32 values[4];
        PLUMB_UNROLL (i, 4) {
          values[i] = Requantizer::rescale<kRescaling>(sums[i / 2 % outputs][i % 2], block, i % 2);
        }
        const U8 pixels = from_pair_order(requantizer.pack(values));
        store_part(address, extract<kBlockChannels>(pixels, 0));
        if (outputs == 2) store_part(address + column_stride, extract<kBlockChannels>(pixels, 1));
      };
      // The last outputs of a row have code of their own, which does no work for outputs beyond it.
      constexpr int kMaxAtEnd = kRescaling == Rescaling::general || kStride > 1 ? 1 : 2;
      std::int32_t left = tile.columns;
      for (; left > kMaxAtEnd; left -= 2, address += 2 * column_stride) {
        finish(2);
        PLUMB_UNROLL (j, kOpen - 2) {
          PLUMB_UNROLL (v, 2) sums[j][v] = sums[j + 2][v];
        }
      }
      if (left == 1) {
        finish(1);
      } else if (kMaxAtEnd == 2) {
        finish(2);
      }
    }
  }

 private:
  static constexpr Steps kSteps = {kFilter, kStride};
  // How many columns are added before the loop over outputs. Columns come in pairs that end where
  // a second output's window does, so with a stride of 2 the first starts before the first window.
  static constexpr int kLead = kFilter - 1;
  // How many outputs can have some of their columns added, and not yet all.
  static constexpr int kOpen = (kFilter - 1) / kStride + 2;

  // Adds two columns, the first of which lies under filter column `tap` of sums[0].
  PLUMB_INLINE static void add_columns(I32 (&sums)[kOpen][2], const std::byte* const (&columns)[2],
                                       std::ptrdiff_t channel, Block block, int tap) {
    const auto input = [&](int row, int column) {
      if (tap + column < 0) return I32{};
      const auto* pixel = load<const std::byte*>(columns[column], row);
      return widen_to_pairs<T>(load_vector<HalfVector>(pixel + channel));
    };
    const auto add = [&](int v, I32 sum, I32 pairs, int step) PLUMB_INLINE_LAMBDA {
      const std::byte* weights = block.first_step() + step * Block::kStepBytes;
      return in_register(dot_pairs(sum, pairs, Block::weights<I32>(weights, v)));
    };

    // The last row, across. It comes first, so it also starts the sums of a new output.
    const I32 left = input(kFilter - 1, 0);
    const I32 right = input(kFilter - 1, 1);
    PLUMB_UNROLL (v, 2) {
      const I32 pairs = interleave_pairs(left, right, v);
      PLUMB_UNROLL (j, kOpen) {
        const int column = tap - j * kStride;
        if (column < -1 || column >= kFilter) continue;
        sums[j][v] = add(v, column <= 0 ? PairMath::start(block, v) : sums[j][v], pairs,
                         kSteps.across(column));
      }
    }
    // The other rows, down.
    PLUMB_UNROLL (row_pair, kFilter / 2) {
      PLUMB_UNROLL (i, 2) {
        const I32 upper = input(2 * row_pair, i);
        const I32 lower = input(2 * row_pair + 1, i);
        PLUMB_UNROLL (v, 2) {
          const I32 pairs = interleave_pairs(upper, lower, v);
          PLUMB_UNROLL (j, kOpen) {
            const int column = tap + i - j * kStride;
            if (column < 0 || column >= kFilter) continue;
            sums[j][v] = add(v, sums[j][v], pairs, kSteps.down(2 * row_pair, column));
          }
        }
      }
    }
  }
};

template <class T, int kFilter, int kStride>
void run_blocks(const KernelCall& call, const ConvParams& p, const ListedTile& tile) {
  using Loop = Slide<T, kFilter, kStride>;
  constexpr std::ptrdiff_t kBlockBytes =
      PairMath::kFormat.block_bytes(kBlockVectors, Steps{kFilter, kStride}.count());
  const Requantizer requantizer(p);
  const ChannelBlocks blocks = blocks_of(kLanes, p);
  const Range channels = blocks.channels_of(call.tile.blocks);
  for (std::int32_t next = channels.begin; next < channels.end; next += kBlockChannels) {
    const Block block = {packed_weights(call) + next / kBlockChannels * kBlockBytes};
    const std::int32_t channel = blocks.start(next);
    const auto rescaling = load<Rescaling>(block.bytes);
    if (rescaling == Rescaling::rectified) {
      Loop::template run<Rescaling::rectified>(tile, requantizer, block, channel);
    } else if (rescaling == Rescaling::two_sided) {
      Loop::template run<Rescaling::two_sided>(tile, requantizer, block, channel);
    } else {
      Loop::template run<Rescaling::general>(tile, requantizer, block, channel);
    }
  }
}

// Fills the indirection buffer, a vector of rows at a time. With a stride of 2, it leaves room for
// the column before the first window, which is never read.
ListedTile list_inputs(const KernelCall& call, const ConvParams& p, StridedRange rows,
                       StridedRange columns, const std::byte* padding, std::byte* buffer) {
  constexpr int kEntries = kVectorBytes / kAddressBytes;
  const std::int32_t input_rows = (rows.count - 1) * p.y.stride + p.y.filter;
  const std::ptrdiff_t buffer_stride = round_up(input_rows, kEntries) * kAddressBytes;
  const std::int32_t skipped = p.x.stride - 1;
  const std::int32_t listed = (round_up(columns.count, 2) - 1) * p.x.stride + p.x.filter;
  const std::int32_t first_column = p.x.source(columns.first);
  const Range inside =
      unpadded(p.x, first_column, columns.spacing, (columns.count - 1) * p.x.stride + p.x.filter);
  const auto padding_addresses = splat<U64>(reinterpret_cast<std::uintptr_t>(padding));

  for (std::int32_t first = 0; first < input_rows; first += kEntries) {
    U64 addresses = padding_addresses;
    U64 strides = {};
    PLUMB_UNROLL (i, kEntries) {
      if (first + i >= input_rows || inside.empty()) break;
      const std::int32_t y = p.y.source(rows.first, first + i);
      if (!p.y.contains(y)) continue;
      addresses[i] = reinterpret_cast<std::uintptr_t>(
          call.inputs[0].row(call.tile.image, y, p.input) +
          std::ptrdiff_t{first_column + inside.begin * columns.spacing} * p.input.column);
      strides[i] = std::ptrdiff_t{columns.spacing} * p.input.column;
    }
    std::byte* entry = buffer + skipped * buffer_stride + first * kAddressBytes;
    std::int32_t column = 0;
    for (; column < inside.begin; ++column, entry += buffer_stride)
      store_vector(entry, padding_addresses);
    for (; column < inside.end; ++column, entry += buffer_stride, addresses += strides) {
      store_vector(entry, addresses);
    }
    for (; column < listed; ++column, entry += buffer_stride)
      store_vector(entry, padding_addresses);
  }
  return {
      buffer,
      buffer_stride,
      call.outputs[0].row(call.tile.image, rows.first, p.output) + columns.first * p.output.column,
      std::ptrdiff_t{rows.spacing} * p.output.row,
      std::ptrdiff_t{columns.spacing} * p.output.column,
      rows.count,
      columns.count};
}

template <class T>
auto* choose_loops(const ConvParams& p) {
  if (p.y.filter == 3) return p.y.stride == 1 ? run_blocks<T, 3, 1> : run_blocks<T, 3, 2>;
  return p.y.stride == 1 ? run_blocks<T, 5, 1> : run_blocks<T, 5, 2>;
}

void run_loops(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  const auto layout = load<MemoryLayout>(call.params + sizeof p);
  auto* const run_tile =
      p.type == DType::int8 ? choose_loops<std::int8_t>(p) : choose_loops<std::uint8_t>(p);
  std::byte* const padding = align_up(call.scratch, kCacheLine);
  std::byte* const buffer = padding + round_up(p.groups, kCacheLine);
  fill_vectors(padding, p.groups, stored_padding(p));
  for_each_strided_range(
      call.tile.columns, p.x.dilation, layout.columns, [&](StridedRange columns) {
        for_each_strided_range(call.tile.rows, p.y.dilation, layout.rows, [&](StridedRange rows) {
          run_tile(call, p, list_inputs(call, p, rows, columns, padding, buffer));
        });
      });
}

}  // namespace
}  // namespace paired

void depthwise_paired_q8(const KernelCall& call) {
  run_adapted<paired::kMethod, paired::run_loops>(call);
}

}  // namespace plumb::PLUMB_ISA
