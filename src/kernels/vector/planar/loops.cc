// The planar method's loops, from a tile down to a microtile. packer.h explains the method.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/common/tiling.h"
#include "kernels/vector/planar/outputs.h"
#include "kernels/vector/planar/staging.h"

namespace plumb::PLUMB_ISA {
namespace planar {
namespace {

// Reads a packed block. Each of its channels is a vector of sums, with the same constants in every
// lane.
struct Block {
  static constexpr VectorFormat kFormat = packed_format(QuadMath::kFormat);
  static constexpr std::ptrdiff_t kStepBytes = kFormat.weight_bytes();

  template <class V>
  [[nodiscard]] PLUMB_INLINE V field(int channel, int index) const {
    return splat<V>(load<LaneOf<V>>(bytes + kFormat.field_offset(1, index), channel));
  }
  [[nodiscard]] PLUMB_INLINE const std::byte* first_step() const {
    return bytes + kFormat.weights_offset(1);
  }

  const std::byte* bytes;
};

// Where the steps of a window find their operands.
class Steps {
 public:
  Steps(const ConvParams& p, const MemoryLayout& layout, const std::byte* run_offsets,
        const std::byte* planes)
      : run_offsets_(run_offsets),
        end_(run_offsets + p.y.filter * sizeof(std::int32_t)),
        planes_(planes),
        plane_bytes_(layout.plane_bytes),
        phase_bytes_(layout.run_quads * plane_bytes_) {}

  // Calls visit(operands, ends_run) for each step, with the operands from group `first` on.
  template <class Visit>
  PLUMB_INLINE void for_each(std::ptrdiff_t first, const Visit& visit) const {
    const std::byte* run = run_offsets_;
    do {
      const std::byte* operands = planes_ + first * kVectorBytes + load<std::int32_t>(run);
      const std::byte* const end = operands + phase_bytes_;
      do {
        visit(operands, operands + plane_bytes_ == end);
        operands = opaque(operands + plane_bytes_);
      } while (operands != end);
      run += sizeof(std::int32_t);
    } while (run != end_);
  }

 private:
  const std::byte* run_offsets_;
  const std::byte* end_;
  const std::byte* planes_;
  std::ptrdiff_t plane_bytes_;
  std::ptrdiff_t phase_bytes_;
};

class Loops {
 public:
  explicit Loops(const KernelCall& call)
      : call_(call),
        p_(load<ConvParams>(call.params)),
        layout_(load<MemoryLayout>(call.params + sizeof p_)),
        stager_(call, p_, layout_),
        steps_(p_, layout_, call.params + sizeof p_ + sizeof layout_, stager_.planes()),
        corrections_(stager_.planes() + layout_.phases * layout_.run_quads * layout_.plane_bytes),
        results_(corrections_ + layout_.corrections_bytes) {}

  void run() const {
    const Range rows = call_.tile.rows;
    if (layout_.joins_rows == 0) {
      return for_each_part(rows, layout_.tile_size, [&](Range part) {
        stager_.stage_rows(part);
        multiply_cache_tile(part.size() * p_.x.output, output_row(part.begin));
      });
    }
    const std::byte* const inputs = call_.inputs[0].row(call_.tile.image, rows.begin, p_.input);
    std::byte* const outputs = output_row(rows.begin);
    const std::int32_t pixels = rows.size() * p_.x.output;
    for (std::int32_t first = 0, count = 0; first < pixels; first += count) {
      count = min(pixels - first, layout_.tile_size);
      stager_.stage_pixels(inputs + first * p_.input.column, count,
                           (pixels - first) * p_.input.column);
      multiply_cache_tile(count, outputs + std::ptrdiff_t{first} * p_.output.column);
    }
  }

 private:
  static constexpr int kLarge = kMicrotileGroups;
  static constexpr int kSmall = kLarge / 2;

  [[nodiscard]] std::byte* output_row(std::int32_t y) const {
    return call_.outputs[0].row(call_.tile.image, y, p_.output);
  }

  PLUMB_NOINLINE void multiply_cache_tile(std::int32_t pixels, std::byte* outputs) const {
    const std::int32_t groups = round_up(divide_up(pixels, kLanes), kSmall);
    if (layout_.weight_offset != 0) find_corrections(groups);
    Block block = {packed_weights(call_)};
    for (std::int32_t first = 0; first < p_.group_outputs; first += kPieceBytes) {
      const std::int32_t channels = min(p_.group_outputs - first, kPieceBytes);
      for (std::int32_t index = 0; index * kBlockChannels < channels; ++index) {
        multiply_block(block, groups, results_ + index * kVectorBytes);
        block.bytes += layout_.block_bytes;
      }
      store_results(results_, pixels, channels, outputs + first, p_.output.column);
    }
  }

  // A pixel's zero-point correction is the weight offset times the total of its window.
  PLUMB_NOINLINE void find_corrections(std::int32_t groups) const {
    for (std::int32_t first = 0; first < groups; first += kSmall) {
      I32 totals[kSmall] = {};
      steps_.for_each(first, [&](const std::byte* operands, bool ends_run) {
        const auto ones = splat<U32>(ends_run ? layout_.last_quad_ones : 0x01010101);
        PLUMB_UNROLL (g, kSmall) {
          totals[g] = dot_quads(totals[g], QuadMath::operands(operands, g), as<I32>(ones));
        }
      });
      PLUMB_UNROLL (g, kSmall) {
        store_vector(corrections_ + (first + g) * kVectorBytes,
                     as<U32>(totals[g]) * layout_.weight_offset);
      }
    }
  }

  PLUMB_INLINE void multiply_block(Block block, std::int32_t groups, std::byte* results) const {
    const auto multiply_with = [&]<Rescaling kRescaling>() {
      const std::int32_t large = groups / kLarge * kLarge;
      multiply_microtiles<kLarge, kRescaling>(block, {0, large}, results);
      if (large < groups) multiply_microtiles<kSmall, kRescaling>(block, {large, groups}, results);
    };
    switch (load<Rescaling>(block.bytes)) {
      case Rescaling::lean:
        return multiply_with.operator()<Rescaling::lean>();
      case Rescaling::chained:
        return multiply_with.operator()<Rescaling::chained>();
      case Rescaling::general:
        return multiply_microtiles<kSmall, Rescaling::general>(block, {0, groups}, results);
      default:
        return multiply_with.operator()<Rescaling::two_sided>();
    }
  }

  template <int kGroups, Rescaling kRescaling>
  PLUMB_NOINLINE PLUMB_FLATTEN void multiply_microtiles(Block block, Range groups,
                                                        std::byte* results) const {
    // Copies, which the stores of bytes cannot be taken to change.
    const Requantizer requantizer(p_);
    const Steps steps = steps_;
    const std::byte* const corrections = layout_.weight_offset != 0 ? corrections_ : nullptr;
    for (std::ptrdiff_t first = groups.begin; first < groups.end; first += kGroups) {
      I32 sums[kGroups][kBlockChannels];
      PLUMB_UNROLL (c, kBlockChannels) {
        PLUMB_UNROLL (g, kGroups) sums[g][c] = block.field<I32>(c, kStartField);
      }
      const std::byte* weights = block.first_step();
      steps.for_each(first, [&](const std::byte* operands, bool /*ends_run*/) {
        I32 data[kGroups];
        PLUMB_UNROLL (g, kGroups) data[g] = in_register(QuadMath::operands(operands, g));
        PLUMB_UNROLL (c, kBlockChannels) {
          const I32 factors = in_register(splat<I32>(load<std::int32_t>(weights, c)));
          PLUMB_UNROLL (g, kGroups) sums[g][c] = dot_quads(sums[g][c], data[g], factors);
        }
        weights += Block::kStepBytes;
      });
      PLUMB_UNROLL (g, kGroups) {
        PLUMB_UNROLL (c, kBlockChannels) sums[g][c] = in_register(sums[g][c]);
      }
      if (PLUMB_UNLIKELY(corrections != nullptr)) {
        PLUMB_UNROLL (g, kGroups) {
          const auto correction = load_vector<U32>(corrections + (first + g) * kVectorBytes);
          PLUMB_UNROLL (c, kBlockChannels) sums[g][c] = as<I32>(as<U32>(sums[g][c]) - correction);
        }
      }
      PLUMB_UNROLL (c, kBlockChannels) {
        PLUMB_UNROLL (g, kGroups)
          sums[g][c] = Requantizer::rescale<kRescaling>(sums[g][c], block, c);
      }
      PLUMB_UNROLL (g, kGroups) {
        store_vector(results + (first + g) * kGroupResultBytes,
                     narrow_block<kRescaling>(sums[g], requantizer));
      }
    }
  }

  const KernelCall& call_;
  const ConvParams p_;
  const MemoryLayout layout_;
  const Stager stager_;
  const Steps steps_;
  // In scratch.
  std::byte* const corrections_;
  std::byte* const results_;
};

}  // namespace
}  // namespace planar

void conv_planar_dot(const KernelCall& call) { planar::Loops(call).run(); }

}  // namespace plumb::PLUMB_ISA
