// Writes one block of a vector convolution's constants. See VectorFormat for the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "kernels/vector/common/float_rescaling.h"
#include "kernels/vector/common/format.h"

namespace plumb {

// Lanes are counted across the block's vectors. One that gets no channel computes nothing of use.
class BlockWriter {
 public:
  static constexpr std::int32_t kMaxLanes = 64;

  BlockWriter(VectorFormat format, std::int32_t vectors, const ConvProblem& problem,
              const ConvWeights& weights, std::byte* block);

  // Gives the next lane to an output channel. In a run, its filter starts at `first_column`.
  void add_lane(std::int32_t channel, std::int32_t first_column = 0) {
    first_columns_[lanes_] = first_column;
    channels_[lanes_++] = channel;
  }

  // Gives every lane one weight of a depthwise filter, as product `slot` of `step`. A tap may be
  // placed again for another output row, with `repeat` set. `weight_offset` is as below.
  void place_tap(std::int32_t step, std::int32_t slot, std::int32_t row, std::int32_t column,
                 bool repeat = false, std::int32_t weight_offset = 0);

  // Fills steps from `step` on with all the input channels of some adjacent taps. `weight_offset`
  // is added to integer weights; the kernel must take it back.
  void place_run(std::int32_t step, std::int32_t row, Range columns, std::int32_t weight_offset);

  // Writes the header and the fields, once all weights are placed.
  void finish();

 private:
  template <class Packed, int kGroup>
  void place(std::int32_t step, std::int32_t row, Range columns, std::int32_t weight_offset);
  void place_stored_quads(std::int32_t step, std::int32_t row);
  template <class Weight>
  void read_run(std::int32_t lane, std::int32_t row, std::int32_t column, std::int32_t first,
                std::span<Weight> values);
  template <class Packed>
  void convert_run(std::int32_t lane, std::span<const std::int16_t> integers,
                   std::int32_t weight_offset, Packed* packed);

  [[nodiscard]] std::byte* step_weights(std::int32_t step) const;
  // Writes a lane of a field.
  template <class T>
  void set(std::int32_t lane, std::int32_t index, T value) const;
  [[nodiscard]] std::int64_t folded_bias(std::int32_t lane) const;
  [[nodiscard]] std::optional<FloatRescaling> short_formula(std::int32_t lane) const;
  bool write_short_formulas();
  void write_general_formulas();
  bool write_short_wide_formulas();
  void write_general_wide_formulas();

  VectorFormat format_;
  std::int32_t vectors_;
  const ConvProblem& problem_;
  const ConvWeights& weights_;
  std::byte* block_;
  std::int32_t lanes_ = 0;
  std::int32_t steps_ = 0;
  std::int32_t run_steps_ = 0;
  std::int32_t channels_[kMaxLanes] = {};
  std::int32_t first_columns_[kMaxLanes] = {};
  // Of each lane's integer weights.
  std::int64_t positive_sums_[kMaxLanes] = {};
  std::int64_t negative_sums_[kMaxLanes] = {};
};

}  // namespace plumb
