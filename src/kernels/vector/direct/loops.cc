// The direct method's loops, from a tile down to a microtile. packer.h explains the method.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/common/conv_outputs.h"
#include "kernels/vector/common/epilogue.h"
#include "kernels/vector/common/padding.h"
#include "kernels/vector/direct/microtile.h"
#include "kernels/vector/direct/packer.h"

namespace plumb::PLUMB_ISA {
namespace direct {
namespace {

using namespace plumb::direct;

// The work of one block on some evenly spaced pixels. The loops keep it in memory, because the
// pixels' addresses take most of the general registers.
struct Panel {
  // These move on with each microtile.
  std::int32_t pixels;
  std::ptrdiff_t window;  // From `origin`.
  std::byte* output;
  const std::byte* addend;
  const std::byte* run;  // This moves on with each run.

  const std::byte* origin;
  const std::byte* first_run;  // In scratch, the offset of the first run that is not over padding.
  std::ptrdiff_t run_bytes;
  std::ptrdiff_t window_stride;
  const std::byte* block;
  const std::byte* first_step;
  const std::byte* end_step;
  Range channels;

  // GCC would otherwise hold these in vector registers, from which they come back only after the
  // multiplications that are waiting.
  PLUMB_INLINE void keep_in_memory() { asm volatile("" : "+m"(*this)); }
};

class Loops {
 public:
  explicit Loops(const KernelCall& call)
      : call_(call),
        p_(load<ConvParams>(call.params)),
        layout_(load<MemoryLayout>(call.params + sizeof p_)),
        output_stage_(p_),
        epilogue_(call, p_) {}

  void run() {
    const Tile& tile = call_.tile;
    if (layout_.joins_rows != 0 && tile.columns.size() == p_.x.output) {
      return run_in_place(tile.rows.begin, {0, tile.rows.size() * p_.x.output});
    }
    // What is left between the staged ends of a row is whole microtiles.
    const std::int32_t size = layout_.staged_columns;
    const std::int32_t first = tile.columns.begin;
    const Range whole = unpadded_windows();
    const std::int32_t begin =
        min(first + round_up(max(whole.begin - first, 0), size), tile.columns.end);
    const std::int32_t end = whole.end >= tile.columns.end
                                 ? tile.columns.end
                                 : begin + max(whole.end - begin, 0) / size * size;
    for (std::int32_t y = tile.rows.begin; y < tile.rows.end; ++y) {
      run_staged(y, {first, begin});
      if (begin < end) run_in_place(y, {begin, end});
      run_staged(y, {end, tile.columns.end});
    }
  }

 private:
  // The output columns whose windows lie in the input.
  [[nodiscard]] Range unpadded_windows() const {
    const std::int32_t room = p_.x.input + p_.x.pad_before - p_.x.filter;
    return {divide_up(p_.x.pad_before, p_.x.stride), room < 0 ? 0 : room / p_.x.stride + 1};
  }

  [[nodiscard]] PLUMB_INLINE const std::byte* input_row(std::int32_t y, std::int32_t run) const {
    return call_.inputs[0].row(call_.tile.image, p_.y.source(y, run), p_.input);
  }

  [[nodiscard]] PLUMB_INLINE Range runs_of(std::int32_t y) const {
    return unpadded(p_.y, p_.y.source(y), p_.y.dilation, p_.y.filter);
  }

  void run_in_place(std::int32_t y, Range columns) {
    const Range runs = runs_of(y);
    const std::byte* const origin = call_.inputs[0].data;
    for (std::int32_t run = runs.begin; run < runs.end; ++run) {
      store<std::ptrdiff_t>(call_.scratch, run, input_row(y, run) - origin);
    }
    for (std::int32_t x = columns.begin, count = 0; x < columns.end; x += count) {
      count = min(columns.end - x, layout_.tile_columns);
      multiply_blocks(y, {x, x + count}, runs,
                      origin + std::ptrdiff_t{p_.x.source(x)} * p_.input.column);
    }
  }

  void run_staged(std::int32_t y, Range columns) {
    std::byte* const staged = call_.scratch + std::ptrdiff_t{p_.y.filter} * kAddressBytes;
    for (std::int32_t x = columns.begin, count = 0; x < columns.end; x += count) {
      count = min(columns.end - x, layout_.staged_columns);
      const Range runs = runs_of(y);
      const std::int32_t first = p_.x.source(x);
      const std::int32_t span = (count - 1) * p_.x.stride + p_.x.filter;
      const Range inside = unpadded(p_.x, first, 1, span);
      const std::ptrdiff_t pixel = p_.input.column;
      // Each piece may spill past its end, where the next one overwrites it.
      for (std::int32_t run = runs.begin; run < runs.end; ++run) {
        const std::ptrdiff_t offset = std::ptrdiff_t{run} * layout_.staged_row_bytes;
        store(call_.scratch, run, offset);
        fill_vectors(staged + offset, inside.begin * pixel, F32{});
        if (!inside.empty()) {
          copy_floats(staged + offset + inside.begin * pixel,
                      input_row(y, run) + (first + inside.begin) * pixel, inside.size() * pixel);
        }
        fill_vectors(staged + offset + inside.end * pixel, (span - inside.end) * pixel, F32{});
      }
      multiply_blocks(y, {x, x + count}, runs, staged);
    }
  }

  // It stores whole vectors.
  PLUMB_INLINE static void copy_floats(std::byte* to, const std::byte* from, std::ptrdiff_t bytes) {
    for (; bytes >= kVectorBytes; bytes -= kVectorBytes, to += kVectorBytes, from += kVectorBytes) {
      store_vector(to, in_register(load_vector<F32>(from)));
    }
    if (bytes > 0) store_vector(to, load_floats(from, static_cast<int>(bytes / sizeof(float))));
  }

  void multiply_blocks(std::int32_t y, Range columns, Range runs, const std::byte* origin) {
    panel_.origin = origin;
    panel_.first_run = call_.scratch + runs.begin * kAddressBytes;
    std::byte* const output = call_.outputs[0].row(call_.tile.image, y, p_.output) +
                              std::ptrdiff_t{columns.begin} * p_.output.column;
    const std::byte* const addend =
        epilogue_.has_addend() ? epilogue_.addend(y, columns.begin) : nullptr;
    for (std::int32_t index = 0; index < layout_.blocks; ++index) {
      const auto block = load<Block>(call_.params + sizeof p_ + sizeof layout_, index);
      panel_.pixels = columns.size();
      panel_.window = 0;
      panel_.output = output + block.channels.begin * sizeof(float);
      panel_.addend = addend;
      panel_.block = packed_weights(call_) + block.offset;
      const std::ptrdiff_t step_bytes = block.sums * kVectorBytes;
      panel_.first_step = panel_.block + (1 + runs.begin * block.run_steps) * step_bytes;
      panel_.end_step = panel_.block + (1 + runs.end * block.run_steps) * step_bytes;
      panel_.channels = block.channels;
      unrolled<kMaxBlockSums>([&](auto last) {
        if (block.sums != last + 1) return;
        // Wider vectors are paired only for the sake of a last half.
        constexpr bool kMayPair = last % 2 == 0 || kRegisters < 32;
        constexpr bool kMayDot = last < kMaxDottedChannels && kLanes == kNarrowLanes;
        if (block.step_inputs == 1) return multiply_panel<last + 1, 1>();
        if (block.step_inputs == 2) return multiply_panel < last + 1, kMayPair ? 2 : 1 > ();
        multiply_panel<last + 1, kMayDot ? kLanes : 1>();
      });
    }
  }

  template <int kSums, int kStepInputs>
  PLUMB_INLINE void multiply_panel() {
    constexpr int kLarge = microtile_pixels(kRegisters, kSums);
    if constexpr (kLarge * kSums >= 2 * kMaxShortSums) {
      constexpr int kShort = kMaxShortSums / kSums;
      if (layout_.has_short_sums != 0 && panel_.pixels >= kShort) {
        multiply_microtiles<kShort, kSums, kStepInputs, false>();
      }
    }
    if (panel_.pixels >= kLarge) multiply_microtiles<kLarge, kSums, kStepInputs, false>();
    while (panel_.pixels > 0) multiply_microtiles<kLarge / 2, kSums, kStepInputs, true>();
  }

  // Computes as many whole microtiles as there are. With kJustOne it computes one, which is filled
  // up with the last pixel.
  template <int kPixels, int kSums, int kStepInputs, bool kJustOne>
  PLUMB_NOINLINE PLUMB_FLATTEN void multiply_microtiles() {
    using Sums = Microtile<kPixels, kSums, kStepInputs>;
    const auto pixel = [last = panel_.pixels - 1](int p) -> std::ptrdiff_t {
      return kJustOne ? min(p, last) : p;
    };
    typename Sums::Windows windows;
    PLUMB_UNROLL (p, kPixels) windows[p] = opaque(panel_.origin + pixel(p) * panel_.window_stride);
    do {
      Sums sums(panel_.block);
      const std::byte* weights = panel_.first_step;
      for (panel_.run = panel_.first_run; weights != panel_.end_step; panel_.run += kAddressBytes) {
        panel_.keep_in_memory();
        const std::ptrdiff_t offset = panel_.window + load<std::ptrdiff_t>(panel_.run);
        sums.add_run(windows, offset, panel_.run_bytes, weights,
                     offset + kPixels * panel_.window_stride);
        panel_.keep_in_memory();
      }
      F32 results[kPixels][Sums::kVectors];
      sums.finish(results);

      const std::ptrdiff_t stride = p_.output.column;
      const auto address = [&, output = panel_.output](int p) {
        return output + pixel(p) * stride;
      };
      if (p_.has_epilogue) {
        const std::ptrdiff_t addend_stride = epilogue_.addend_strides().column;
        epilogue_.apply(results, panel_.channels,
                        [&](int p) { return panel_.addend + pixel(p) * addend_stride; });
        panel_.addend += kPixels * addend_stride;
        output_stage_.store_unclamped(results, address, panel_.channels.size());
      } else {
        output_stage_.store_clamped(results, address, panel_.channels.size());
      }
      panel_.pixels -= kPixels;
      panel_.window += kPixels * panel_.window_stride;
      panel_.output += kPixels * stride;
    } while (!kJustOne && panel_.pixels >= kPixels);
  }

  const KernelCall& call_;
  const ConvParams p_;
  const MemoryLayout layout_;
  const FloatOutput<false> output_stage_;
  const EpilogueStage epilogue_;
  Panel panel_ = {.run_bytes = std::ptrdiff_t{p_.x.filter} * p_.input.column,
                  .window_stride = std::ptrdiff_t{p_.x.stride} * p_.input.column};
};

}  // namespace
}  // namespace direct

void conv_direct_float(const KernelCall& call) { direct::Loops(call).run(); }

}  // namespace plumb::PLUMB_ISA
