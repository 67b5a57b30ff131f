// The common depthwise layers, straight from the input. See packing/sliding_plan.h.
//
// One vector of channels slides along a few output rows. Each input column is loaded and converted
// once, and added to every output that it belongs to; those sums stay in registers until their last
// column.
#pragma once

#include "kernels/vector/depthwise/sliding/bands.h"

namespace plumb::PLUMB_ISA {

// `Convert` is as Math::with_converter gives it.
template <class Math, class Convert, int kFilter, int kStride>
class SlidingDepthwise {
 public:
  SlidingDepthwise(const KernelCall& call, const ConvParams& p, const Convert& convert)
      : call_(call), p_(p), convert_(convert), output_(p) {
    const U8 padding = stored_padding(p);
    padding_ = convert(reinterpret_cast<const std::byte*>(&padding));
  }

  void run() const {
    StripCutter(call_, p_).for_each(kMostRows, [&](const Strip& strip) {
      unrolled<kMostRows>([&](auto less) {
        if (strip.rows == less + 1) run_strip<less + 1>(strip);
      });
    });
  }

 private:
  using Sum = typename Math::Sum;
  using Constants = Block<Math::kScheme, 1>;
  static constexpr ColumnScheme kColumn = {kFilter, kStride, Math::kFormat.group()};
  // As many as keep the open sums and one column in registers.
  static constexpr int kMostRows = kRegisters < 32 ? 2 : kFilter > 3 && kColumn.group == 1 ? 3 : 4;
  static constexpr int kOpenColumns = (kFilter - 1) / kStride + 1;
  // Where weights do not fit in registers, and a column takes fewer than its sums would.
  static constexpr bool kKeepsColumns =
      kFilter == 5 && kColumn.group == 4 && !Math::kFormat.is_neon();
  static constexpr int kElementBytes = Math::kScheme == Scheme::floats ? 4 : 1;

  static constexpr int input_rows(int output_rows) { return (output_rows - 1) * kStride + kFilter; }

  template <int kRows>
  [[gnu::noinline]] void run_strip(const Strip& strip) const {
    constexpr std::ptrdiff_t kBlockBytes = Math::kFormat.block_bytes(1, kColumn.steps());
    const std::int32_t last_start = p_.groups - kLanes;
    std::int32_t end = call_.tile.blocks.end * kSlidingBlockVectors * kLanes;
    if (end > last_start) end = p_.groups;
    for (std::int32_t channel = call_.tile.blocks.begin * kSlidingBlockVectors * kLanes;
         channel < end; channel += kLanes) {
      const Constants block = {call_.params + sizeof p_ + channel / kLanes * kBlockBytes};
      const std::ptrdiff_t offset = (channel < last_start ? channel : last_start) * kElementBytes;
      if (Math::needs(Rescaling::general, block.bytes)) {
        for (int row = 0; row < kRows; ++row) slide<1, Math::kGeneral>(strip, row, block, offset);
      } else if (kRows == kMostRows && Math::needs(Rescaling::rectified, block.bytes)) {
        slide<kMostRows, Math::kRectified>(strip, 0, block, offset);
      } else {
        slide<kRows, Math::kTwoSided>(strip, 0, block, offset);
      }
    }
  }

  // Vector `index` of a column.
  template <int kRows>
  [[nodiscard]] PLUMB_INLINE Sum load_operand(const std::byte* const* rows, int index,
                                              std::ptrdiff_t offset) const {
    const int first = index * kColumn.spacing();
    if constexpr (kColumn.group == 1) {
      return convert_(rows[first] + offset);
    } else {
      // NEON interleaves rows in pairs, which neighbouring operands share.
      constexpr int kUsed =
          Math::kFormat.is_neon()
              ? 4
              : std::min(4, kFilter + (kRows > 1 ? (kColumn.phases() - 1) * kStride : 0));
      const int left = input_rows(kRows) - first;
      const I32 quads = load_quads(rows + first, left < kUsed ? left : kUsed, offset);
      return convert_(reinterpret_cast<const std::byte*>(&quads));
    }
  }

  // Adds a column to each open output, where it lies under filter column `tap` of the first.
  template <int kRows, int kOperands, class Weights>
  PLUMB_INLINE static void add_column(Sum (&open)[kOpenColumns][kRows][1],
                                      const Sum (&operands)[kOperands], int tap, Sum start,
                                      const Weights& weights) {
    constexpr int kProducts = kColumn.products();
    PLUMB_UNROLL (ahead, kOpenColumns) {
      const int column = tap - ahead * kStride;
      if (column < 0) continue;
      PLUMB_UNROLL (product, kProducts) {
        PLUMB_UNROLL (r, kRows) {
          Sum& sum = open[ahead][r][0];
          sum = Math::accumulate(column == 0 && product == 0 ? start : sum,
                                 operands[kColumn.operand(r, product)],
                                 weights(kColumn.step(kColumn.phase(r), column, product)));
        }
      }
    }
  }

  template <int kRows, Rescaling kRescaling>
  [[gnu::noinline, gnu::flatten]] void slide(const Strip& strip, int first_row, Constants block,
                                             std::ptrdiff_t channel_offset) const {
    constexpr int kOperands = kColumn.operand(kRows - 1, kColumn.products() - 1) + 1;
    constexpr int kInputRows = input_rows(kRows);
    const std::byte* rows[kInputRows];
    PLUMB_UNROLL (i, kInputRows) rows[i] = strip.inputs[first_row * kStride + i];
    const std::ptrdiff_t input_step = std::ptrdiff_t{p_.x.dilation} * p_.input.column;
    const std::ptrdiff_t output_step = std::ptrdiff_t{p_.x.dilation} * p_.output.column;
    // Columns to the left of the real ones wrap around to large offsets.
    const std::size_t real_end = strip.real.size() * input_step;
    std::ptrdiff_t offset = channel_offset - strip.real.begin * input_step;

    // A small filter stays in registers.
    constexpr int kHeldSteps = kColumn.steps() * 3 <= kRegisters ? kColumn.steps() : 1;
    const auto load_weights = [&](int step) {
      return Math::template weights<Constants>(block.first_step() + step * kVectorBytes, 0);
    };
    Sum held[kHeldSteps];
    PLUMB_UNROLL (step, kHeldSteps) held[step] = load_weights(step);
    const auto weights = [&](int step) {
      return step < kHeldSteps ? held[step] : load_weights(step);
    };
    const Sum start = Math::start(block, 0);
    const typename Math::Output output = output_;

    const auto load_column = [&](Sum(&operands)[kOperands]) {
      if (__builtin_expect(static_cast<std::size_t>(offset) < real_end, 1)) {
        PLUMB_UNROLL (i, kOperands) operands[i] = load_operand<kRows>(rows, i, offset);
      } else {
        PLUMB_UNROLL (i, kOperands) operands[i] = padding_;
      }
      offset += input_step;
    };
    const std::ptrdiff_t row_step = std::ptrdiff_t{p_.y.dilation} * p_.output.row;
    std::byte* place = strip.output + first_row * row_step + channel_offset;
    const auto store = [&](const Sum(&sums)[kRows][1]) {
      place = opaque(place);
      output.template store<kRescaling>(
          sums, block, [&](int r) { return place + r * row_step; },
          std::integral_constant<int, kLanes>());
      place += output_step;
    };
    if constexpr (kKeepsColumns) {
      keep_columns<kRows, kOperands>(strip.columns, start, load_column, weights, store);
    } else {
      keep_sums<kRows, kOperands>(strip.columns, start, load_column, weights, store);
    }
  }

  template <int kRows, int kOperands>
  PLUMB_INLINE static void keep_sums(std::int32_t outputs, Sum start, const auto& load_column,
                                     const auto& weights, const auto& store) {
    // open[0] is the next output column to be finished.
    Sum open[kOpenColumns][kRows][1] = {};
    const auto add_next_column = [&](int tap) {
      Sum operands[kOperands];
      load_column(operands);
      add_column(open, operands, tap, start, weights);
    };
    PLUMB_UNROLL (tap, kFilter - kStride) add_next_column(tap);
    for (; outputs > 0; --outputs) {
      PLUMB_UNROLL (i, kStride) add_next_column(kFilter - kStride + i);
      store(open[0]);
      PLUMB_UNROLL (column, kOpenColumns - 1) {
        PLUMB_UNROLL (r, kRows) open[column][r][0] = open[column + 1][r][0];
      }
    }
  }

  // Two outputs at a time share each load of a weight.
  template <int kRows, int kOperands>
  PLUMB_INLINE static void keep_columns(std::int32_t outputs, Sum start, const auto& load_column,
                                        const auto& weights, const auto& store) {
    constexpr int kKept = kFilter - kStride;
    constexpr int kProducts = kColumn.products();
    Sum columns[kKept + 2 * kStride][kOperands];
    const auto finish = [&](int count) __attribute__((always_inline)) {
      PLUMB_UNROLL (i, count * kStride) load_column(columns[kKept + i]);
      Sum sums[2][kRows][1];
      PLUMB_UNROLL (term, kFilter * kProducts) {
        const int tap = term / kProducts;
        const int product = term % kProducts;
        PLUMB_UNROLL (r, kRows) {
          const Sum factor = weights(kColumn.step(kColumn.phase(r), tap, product));
          PLUMB_UNROLL (x, count) {
            sums[x][r][0] =
                Math::accumulate(term == 0 ? start : sums[x][r][0],
                                 columns[x * kStride + tap][kColumn.operand(r, product)], factor);
          }
        }
      }
      PLUMB_UNROLL (x, count) store(sums[x]);
    };
    PLUMB_UNROLL (i, kKept) load_column(columns[i]);
    for (; outputs >= 2; outputs -= 2) {
      finish(2);
      PLUMB_UNROLL (i, kKept) {
        PLUMB_UNROLL (k, kOperands) columns[i][k] = columns[2 * kStride + i][k];
      }
    }
    if (outputs > 0) finish(1);
  }

  const KernelCall& call_;
  const ConvParams& p_;
  const Convert convert_;
  const typename Math::Output output_;
  Sum padding_;
};

template <class Math>
void run_sliding_depthwise(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  Math::with_converter(p, [&]<class Convert>(const Convert& convert) {
    if (p.y.filter == 5) {
      p.y.stride == 1 ? SlidingDepthwise<Math, Convert, 5, 1>(call, p, convert).run()
                      : SlidingDepthwise<Math, Convert, 5, 2>(call, p, convert).run();
    } else if constexpr (slides_3x3(Math::kFormat)) {
      p.y.stride == 1 ? SlidingDepthwise<Math, Convert, 3, 1>(call, p, convert).run()
                      : SlidingDepthwise<Math, Convert, 3, 2>(call, p, convert).run();
    }
  });
}

}  // namespace plumb::PLUMB_ISA
