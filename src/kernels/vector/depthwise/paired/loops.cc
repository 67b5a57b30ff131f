// The common 8-bit depthwise layers, in pairs of int16. See packing/paired_plan.h.
//
// Two vectors of channels slide along an output row, two outputs at a time. Each input column is
// loaded once, and added to every output that it belongs to. Its pixels are found in a table, which
// sends padding to one pixel of zero points and serves all the channels of a band.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/depthwise/adapters/repeating_loops.h"
#include "kernels/vector/depthwise/paired/packer.h"

namespace plumb::PLUMB_ISA {
namespace {

constexpr int kPairedChannels = 2 * kLanes;
using PairedBlock = Block<Scheme::pairs, 2>;

// Outputs of every channel, and the addresses of their inputs.
struct PairedRows {
  const std::byte* table;  // Column by column, each input row's address.
  std::ptrdiff_t table_step;
  std::byte* output;
  std::ptrdiff_t row_step;
  std::ptrdiff_t column_step;
  std::int32_t rows;
  std::int32_t columns;
};

template <class T, int kFilter, int kStride>
class PairedSlide {
 public:
  template <Rescaling kRescaling>
  [[gnu::noinline, gnu::flatten]] static void run(const PairedRows& band,
                                                  const Requantizer& requantizer, PairedBlock block,
                                                  std::ptrdiff_t channel) {
    const std::ptrdiff_t column_step = band.column_step;
    const std::ptrdiff_t table_step = band.table_step;
    for (std::ptrdiff_t row = 0; row < band.rows; ++row) {
      I32 sums[kOpen][2] = {};  // From the next output to be finished.
      const std::byte* table = band.table + row * kStride * 8;
      const auto add_next_columns = [&](int tap) __attribute__((always_inline)) {
        // The constants are too many for registers, and should not be copied to the stack instead.
        block.bytes = opaque(block.bytes);
        add_columns(sums, {table, table + table_step}, channel, block, tap);
        table += 2 * table_step;
      };
      PLUMB_UNROLL (i, kLead / 2) add_next_columns(kFilter - kStride - kLead + 2 * i);
      std::byte* place = band.output + row * band.row_step + channel;
      const auto finish = [&](int outputs) __attribute__((always_inline)) {
        PLUMB_UNROLL (i, kStride) add_next_columns(kFilter - kStride + 2 * i);
        I32 values[4];
        PLUMB_UNROLL (i, 4) {
          values[i] = Requantizer::rescale<kRescaling>(sums[i / 2 % outputs][i % 2], block, i % 2);
        }
        const U8 pixels = from_pair_order(requantizer.pack(values));
        store_part(place, extract<kPairedChannels>(pixels, 0));
        if (outputs == 2) store_part(place + column_step, extract<kPairedChannels>(pixels, 1));
      };
      // The end of a row is compiled apart, so that it starts no further sums.
      constexpr int kMostAtEnd = kRescaling == Rescaling::general || kStride > 1 ? 1 : 2;
      std::int32_t left = band.columns;
      for (; left > kMostAtEnd; left -= 2, place += 2 * column_step) {
        finish(2);
        PLUMB_UNROLL (j, kOpen - 2) {
          PLUMB_UNROLL (v, 2) sums[j][v] = sums[j + 2][v];
        }
      }
      if (left == 1) {
        finish(1);
      } else if (kMostAtEnd == 2) {
        finish(2);
      }
    }
  }

 private:
  static constexpr PairedSteps kSteps = {kFilter, kStride};
  // Columns come in pairs that end with the second output's window. With stride 2 the first pair
  // then starts before the first window.
  static constexpr int kLead = kFilter - 1;
  static constexpr int kOpen = (kFilter - 1) / kStride + 2;

  // Adds two columns, the first of which lies under filter column `tap` of sums[0].
  PLUMB_INLINE static void add_columns(I32 (&sums)[kOpen][2], const std::byte* const (&columns)[2],
                                       std::ptrdiff_t channel, PairedBlock block, int tap) {
    const auto input = [&](int row, int column) {
      if (tap + column < 0) return I32{};
      const auto* pixel = load<const std::byte*>(columns[column], row);
      return widen_to_pairs<T>(load_vector<Halves>(pixel + channel));
    };
    const auto add = [&](int v, I32 sum, I32 pairs, int step) __attribute__((always_inline)) {
      const std::byte* weights = block.first_step() + step * PairedBlock::kStepBytes;
      return in_register(dot_pairs(sum, pairs, PairedBlock::weights<I32>(weights, v)));
    };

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
    PLUMB_UNROLL (half_row, kFilter / 2) {
      PLUMB_UNROLL (i, 2) {
        const I32 upper = input(2 * half_row, i);
        const I32 lower = input(2 * half_row + 1, i);
        PLUMB_UNROLL (v, 2) {
          const I32 pairs = interleave_pairs(upper, lower, v);
          PLUMB_UNROLL (j, kOpen) {
            const int column = tap + i - j * kStride;
            if (column < 0 || column >= kFilter) continue;
            sums[j][v] = add(v, sums[j][v], pairs, kSteps.down(2 * half_row, column));
          }
        }
      }
    }
  }
};

template <class T, int kFilter, int kStride>
void run_paired_blocks(const KernelCall& call, const ConvParams& p, const PairedRows& band) {
  using Slide = PairedSlide<T, kFilter, kStride>;
  constexpr std::ptrdiff_t kBlockBytes =
      PairMath::kFormat.block_bytes(2, PairedSteps{kFilter, kStride}.count());
  constexpr std::int32_t kTileChannels = kPairedBlocksInTile * kPairedChannels;
  const Requantizer requantizer(p);
  const std::int32_t last_start = p.groups - kPairedChannels;
  const std::int32_t tile_end = call.tile.blocks.end * kTileChannels;
  const std::int32_t end = tile_end > last_start ? p.groups : tile_end;
  for (std::int32_t next = call.tile.blocks.begin * kTileChannels; next < end;
       next += kPairedChannels) {
    const PairedBlock block = {call.params + sizeof p + kPairedBlocksOffset +
                               next / kPairedChannels * kBlockBytes};
    const std::int32_t channel = min(next, last_start);
    const auto rescaling = load<Rescaling>(block.bytes);
    if (rescaling == Rescaling::rectified) {
      Slide::template run<Rescaling::rectified>(band, requantizer, block, channel);
    } else if (rescaling == Rescaling::two_sided) {
      Slide::template run<Rescaling::two_sided>(band, requantizer, block, channel);
    } else {
      Slide::template run<Rescaling::general>(band, requantizer, block, channel);
    }
  }
}

// Fills the table, from one column before the first window if the stride is 2.
PairedRows list_paired_inputs(const KernelCall& call, const ConvParams& p, Lattice rows,
                              Lattice columns, const std::byte* padding, std::byte* table) {
  constexpr int kEntries = kVectorBytes / 8;
  const std::int32_t input_rows = (rows.count - 1) * p.y.stride + p.y.filter;
  const std::ptrdiff_t table_step = round_up(input_rows, kEntries) * 8;
  const std::int32_t skipped = p.x.stride - 1;
  const std::int32_t listed = (round_up(columns.count, 2) - 1) * p.x.stride + p.x.filter;
  const std::int32_t first_column = p.x.source(columns.first);
  const Range real =
      inside(p.x, first_column, columns.step, (columns.count - 1) * p.x.stride + p.x.filter);
  const auto padding_addresses = splat<U64>(reinterpret_cast<std::uintptr_t>(padding));

  for (std::int32_t first = 0; first < input_rows; first += kEntries) {
    U64 addresses = padding_addresses;
    U64 steps = {};
    PLUMB_UNROLL (i, kEntries) {
      if (first + i >= input_rows || real.empty()) break;
      const std::int32_t y = p.y.source(rows.first, first + i);
      if (!p.y.contains(y)) continue;
      addresses[i] = reinterpret_cast<std::uintptr_t>(
          call.inputs[0].row(call.tile.image, y, p.input) +
          std::ptrdiff_t{first_column + real.begin * columns.step} * p.input.column);
      steps[i] = std::ptrdiff_t{columns.step} * p.input.column;
    }
    std::byte* entry = table + skipped * table_step + first * 8;
    std::int32_t column = 0;
    for (; column < real.begin; ++column, entry += table_step)
      store_vector(entry, padding_addresses);
    for (; column < real.end; ++column, entry += table_step, addresses += steps) {
      store_vector(entry, addresses);
    }
    for (; column < listed; ++column, entry += table_step) store_vector(entry, padding_addresses);
  }
  return {
      table,
      table_step,
      call.outputs[0].row(call.tile.image, rows.first, p.output) + columns.first * p.output.column,
      std::ptrdiff_t{rows.step} * p.output.row,
      std::ptrdiff_t{columns.step} * p.output.column,
      rows.count,
      columns.count};
}

template <class T>
auto* choose_paired_blocks(const ConvParams& p) {
  if (p.y.filter == 3)
    return p.y.stride == 1 ? run_paired_blocks<T, 3, 1> : run_paired_blocks<T, 3, 2>;
  return p.y.stride == 1 ? run_paired_blocks<T, 5, 1> : run_paired_blocks<T, 5, 2>;
}

void run_paired_depthwise(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  const auto band = load<PairedBand>(call.params + sizeof p);
  auto* const run_blocks = p.type == DType::int8 ? choose_paired_blocks<std::int8_t>(p)
                                                 : choose_paired_blocks<std::uint8_t>(p);
  std::byte* const padding = align_up(call.scratch, kCacheLine);
  std::byte* const table = padding + round_up(p.groups, kCacheLine);
  fill_vectors(padding, p.groups, stored_padding(p));
  for_each_lattice(call.tile.columns, p.x.dilation, band.columns, [&](Lattice columns) {
    for_each_lattice(call.tile.rows, p.y.dilation, band.rows, [&](Lattice rows) {
      run_blocks(call, p, list_paired_inputs(call, p, rows, columns, padding, table));
    });
  });
}

}  // namespace

void depthwise_paired_q8(const KernelCall& call) { run_adapted<run_paired_depthwise>(call); }

}  // namespace plumb::PLUMB_ISA
