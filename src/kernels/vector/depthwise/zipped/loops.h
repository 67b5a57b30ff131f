// The zipped method's loops. packer.h explains the method.
#pragma once

#include <bit>
#include <type_traits>

#include "kernels/vector/depthwise/adapters/adapted_loops.h"
#include "kernels/vector/depthwise/zipped/passes.h"

namespace plumb::PLUMB_ISA::zipped {

// A band spans about so many input rows. Fewer would not repay the start of a loop, and with more,
// a block would evict the lines that it shares with the next one.
inline constexpr int kBandInputRows = 16;
static_assert(kBandInputRows - 1 + 5 <= Band::kMaxInputRows,
              "It must hold the last window of 5x5.");

// The columns under the next few windows, in registers as far as they go. Column 0 is the first.
template <class Column, int kKept, int kMaxNew>
class ColumnsInRegisters {
 public:
  PLUMB_INLINE Column& operator[](int index) { return columns_[index]; }

  template <class Rows>
  PLUMB_INLINE void load(Rows& rows, int first, int count) {
    PLUMB_UNROLL (i, kKept + kMaxNew) {
      if (i < count) rows.load_column(*this, first + i);
    }
  }
  PLUMB_INLINE void drop(int count) {
    PLUMB_UNROLL (i, kKept) columns_[i] = columns_[count + i];
  }
  PLUMB_INLINE static I32 hold(I32 operand) { return operand; }

 private:
  Column columns_[kKept + kMaxNew];
};

// The same in a ring on the stack, for columns that are far too large for registers.
template <class Column, int kKept, int kMaxNew>
class ColumnsInRing {
 public:
  PLUMB_INLINE Column& operator[](int index) { return *opaque(ring_ + (first_ + index) % kSize); }

  template <class Rows>
  PLUMB_INLINE void load(Rows& rows, int first, int count) {
    PLUMB_UNROLL_BY(1)
    for (int i = first; i < first + count; ++i) rows.load_column(*this, i);
  }
  PLUMB_INLINE void drop(int count) { first_ += count; }
  PLUMB_INLINE static I32 hold(I32 operand) { return in_register(operand); }

 private:
  static constexpr unsigned kSize = std::bit_ceil<unsigned>(kKept + kMaxNew);

  Column ring_[kSize];
  unsigned first_ = 0;
};

inline constexpr Rescaling kShortestFormula =
    Requantizer::kHasLeanFormulas ? Rescaling::lean : Rescaling::rectified;

// Which blocks a loop is compiled for.
enum class Takes : std::uint8_t {
  shortest,  // Those with the shortest formula.
  quick,     // Those with any formula but the general one.
  careful,   // Those with careful products, and any formula.
};

// One vector's fields, loaded once for several outputs. A field that is not used is not loaded.
template <int kUses>
struct HeldFields {
  PLUMB_INLINE HeldFields(Block block, int vector) {
    PLUMB_UNROLL (i, float_fields::kCount)
      values[i] = shared_by<kUses>(block.field<I32>(vector, i));
  }

  template <class V>
  [[nodiscard]] PLUMB_INLINE V field(int /*vector*/, int index) const {
    return as<V>(values[index]);
  }

  I32 values[float_fields::kCount];
};

// Slides each block of a strip along its band. `Rows` is a kind of pass.
template <class Rows, Takes kTakes>
class Slide {
 public:
  PLUMB_NOINLINE PLUMB_FLATTEN static void run(const Strip& strip) {
    // Copies, which the stores of bytes cannot be taken to change.
    const Requantizer requantizer(strip.p);
    const Band& band = strip.band;
    const std::int32_t pass_rows = strip.segments * kRows;
    const std::int32_t outputs = Rows::output_vectors(strip);
    Rows rows(strip);
    Block block = strip.block;
    for (std::int32_t channel = strip.channels.begin; channel < strip.channels.end;
         channel += kVectorBytes, block.bytes += strip.block_bytes) {
      for (std::int32_t row = 0; row < band.rows; row += pass_rows) {
        rows.start(band, row, channel);
        Columns columns;
        columns.load(rows, 0, kKept);
        std::int32_t left = outputs;
        for (; left >= kAtOnce; left -= kAtOnce) {
          advance<kAtOnce>(rows, columns, block, requantizer);
        }
        if (kAtOnce > 1 && left > 0) advance<1>(rows, columns, block, requantizer);
      }
    }
  }

 private:
  using Products = typename Rows::Products;
  using Column = typename Products::Column;
  static constexpr int kRows = Products::kRows;
  static constexpr int kNew = Rows::kNewColumns;
  // The columns that the next window covers too.
  static constexpr int kKept = Products::kFilter - kNew;
  // Two output columns share each load of a constant, unless the columns under them would then
  // overfill the registers, or the loop is a rare one.
  static constexpr bool kHasRoom = Products::kFilter == 5 || (Products::kParts == 1 && kKept > 0);
  static constexpr bool kIsRare = kTakes == Takes::careful && Products::kFilter == 5;
  static constexpr int kAtOnce = kHasRoom && !kIsRare ? 2 : 1;
  using Columns =
      std::conditional_t<Products::kFilter == 3, ColumnsInRegisters<Column, kKept, kAtOnce * kNew>,
                         ColumnsInRing<Column, kKept, kAtOnce * kNew>>;

  template <Rescaling kRescaling, int kOutputs>
  PLUMB_INLINE static void rescale(I32 (&sums)[kOutputs][kRows], Block block, int v) {
    const HeldFields<kOutputs * kRows> fields(block, v);
    PLUMB_UNROLL (x, kOutputs) {
      PLUMB_UNROLL (r, kRows) sums[x][r] = Requantizer::rescale<kRescaling>(sums[x][r], fields, v);
    }
  }

  template <Rescaling kRescaling, int kOutputs>
  PLUMB_INLINE static void narrow(I32 (&sums)[kBlockVectors][kOutputs][kRows], Block block,
                                  const Requantizer& requantizer, U8 (&bytes)[kOutputs][kRows]) {
    if constexpr (kRescaling != kShortestFormula) {
      PLUMB_UNROLL (v, kBlockVectors)
        rescale<kRescaling>(sums[v], block, v % Rows::kDistinctVectors);
    }
    PLUMB_UNROLL (x, kOutputs) {
      PLUMB_UNROLL (r, kRows) {
        bytes[x][r] = requantizer.pack<kRescaling>(
            {sums[0][x][r], sums[1][x][r], sums[2][x][r], sums[3][x][r]});
      }
    }
  }

  // Computes and stores the next kOutputs columns of outputs.
  template <int kOutputs>
  PLUMB_INLINE static void advance(Rows& rows, Columns& columns, Block block,
                                   const Requantizer& requantizer) {
    columns.load(rows, kKept, kOutputs * kNew);
    const Column* window[kKept + kOutputs * kNew];
    PLUMB_UNROLL (i, kKept + kOutputs * kNew) window[i] = &columns[i];
    // The constants are too many for registers. This keeps the compiler from copying them to the
    // stack, when it can as well load them from the block.
    block.bytes = opaque(block.bytes);
    I32 sums[kBlockVectors][kOutputs][kRows];
    PLUMB_UNROLL (v, kBlockVectors) {
      const int like = v % Rows::kDistinctVectors;
      const I32 start = shared_by<kOutputs * kRows>(QuadMath::start(block, like));
      PLUMB_UNROLL (i, kOutputs * kRows) sums[v][i / kRows][i % kRows] = start;
      I32 held[kKept + kOutputs * kNew][Products::kParts];
      PLUMB_UNROLL (tap, Products::kFilter) {
        // Each column is loaded for the first output that needs it, and held for the others.
        PLUMB_UNROLL (x, kOutputs) {
          const int column = x * kNew + tap;
          if (x + 1 < kOutputs && tap >= kNew) continue;
          PLUMB_UNROLL (part, Products::kParts) {
            held[column][part] = Columns::hold(window[column]->parts[part][v]);
          }
        }
        const auto under_tap = [&](int x, int part) { return held[x * kNew + tap][part]; };
        Products::template add<kTakes == Takes::careful>(sums[v], under_tap, block, tap, like);
      }
      // Rescaling at once lets the sums be narrowed early, which frees their registers.
      if constexpr (kTakes == Takes::shortest) rescale<kShortestFormula>(sums[v], block, like);
    }

    U8 bytes[kOutputs][kRows];
    const auto formula = load<Rescaling>(block.bytes);
    if constexpr (kTakes == Takes::shortest) {
      narrow<kShortestFormula>(sums, block, requantizer, bytes);
    } else if (Requantizer::is_lean(formula)) {
      narrow<Rescaling::chained>(sums, block, requantizer, bytes);
    } else if (kTakes == Takes::careful && formula == Rescaling::general) {
      narrow<Rescaling::general>(sums, block, requantizer, bytes);
    } else {
      narrow<Rescaling::two_sided>(sums, block, requantizer, bytes);
    }
    PLUMB_UNROLL (x, kOutputs) {
      // The lower row goes first. If the band does not have it, it is stored over the upper one,
      // which must therefore come later.
      PLUMB_UNROLL (up, kRows) rows.store(kRows - 1 - up, bytes[x][kRows - 1 - up]);
    }
    columns.drop(kOutputs * kNew);
  }
};

template <class Products, Takes kTakes>
PLUMB_INLINE auto* slide_for_segments(std::int32_t segments) {
  return segments == 1   ? Slide<ChannelPass<Products, 1>, kTakes>::run
         : segments == 2 ? Slide<ChannelPass<Products, kTwoSegments>, kTakes>::run
                         : Slide<ChannelPass<Products, kMaxSegments>, kTakes>::run;
}

// Chooses a strip's loop, and runs it. To keep the code small, only the quicker loops of a 3x3
// filter are compiled for each number of segments.
template <class Products>
void slide(Strip strip) {
  const std::int32_t channels = min(strip.channels.size(), kVectorBytes);  // Of each block.
  const auto formula = load<Rescaling>(strip.block.bytes);
  const bool is_careful = formula == Rescaling::general || method_word(strip.block) != 0;
  if constexpr (Products::kFilter == 3 && Products::kStride == 1) {
    if (channels < kMinSegmentBytes) {
      using Pixels = PixelPass<Products>;
      if (is_careful) return Slide<Pixels, Takes::careful>::run(strip);
      if (formula == kShortestFormula) return Slide<Pixels, Takes::shortest>::run(strip);
      return Slide<Pixels, Takes::quick>::run(strip);
    }
  }
  using AnySegments = ChannelPass<Products, kAnySegments>;
  strip.segments = kVectorBytes >> std::countr_zero<std::uint32_t>(channels);
  if (is_careful) {
    Slide<AnySegments, Takes::careful>::run(strip);
  } else if constexpr (Products::kFilter == 5) {
    Slide<AnySegments, Takes::quick>::run(strip);
  } else if (formula == kShortestFormula) {
    slide_for_segments<Products, Takes::shortest>(strip.segments)(strip);
  } else {
    slide_for_segments<Products, Takes::quick>(strip.segments)(strip);
  }
}

template <template <int, int> class Products>
void run_loops(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  auto* const slide_strip = p.y.filter == 3
                                ? (p.y.stride == 1 ? slide<Products<3, 1>> : slide<Products<3, 2>>)
                                : (p.y.stride == 1 ? slide<Products<5, 1>> : slide<Products<5, 2>>);
  const std::ptrdiff_t packed_bytes = block_bytes(Block::kFormat, p);
  const Blocks blocks(kVectorBytes, p.groups);
  const bool has_last = call.tile.blocks.end >= p.groups / kVectorBytes;
  const std::int32_t end = has_last ? blocks.count() : call.tile.blocks.end;
  const auto block_at = [&](std::int32_t index) {
    return Block{packed_weights(call) + index * packed_bytes};
  };
  const auto header_at = [&](std::int32_t index) {
    return load<std::uint64_t>(block_at(index).bytes);
  };
  const std::int32_t full_end = min(end, p.groups / kVectorBytes);
  sliding::BandCutter(call, p).for_each(kBandInputRows / p.y.stride, [&](const Band& band) {
    for (std::int32_t first = call.tile.blocks.begin, next = 0; first < end; first = next) {
      next = first + 1;
      while (next < full_end && header_at(next) == header_at(first)) ++next;
      const Range channels = {blocks[first].begin, blocks[next - 1].end};
      slide_strip({p, band, block_at(first), packed_bytes, channels, 1});
    }
  });
}

// `Products` is from products.h.
template <template <int, int> class Products>
PLUMB_INLINE void run(const KernelCall& call) {
  run_adapted<kMethod, run_loops<Products>>(call);
}

}  // namespace plumb::PLUMB_ISA::zipped
