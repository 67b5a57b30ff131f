// Writes one packed block of a vector convolution. format.h draws its layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/check.h"
#include "kernels/vector/common/field_writer.h"
#include "kernels/vector/common/format.h"

namespace plumb::inline vector {

// A method calls add_lane for each lane, then place_tap or place_run for all the weights, and then
// finish. The block must arrive zeroed, so that whatever gets no weight adds nothing to a sum.
class BlockWriter {
 public:
  BlockWriter(VectorFormat format, std::int32_t vectors, const ConvProblem& problem,
              const ConvWeights& weights, std::byte* block);

  // Gives the next lane to an output channel. Lanes are counted across the block's vectors, and
  // one that gets no channel computes nothing of use. For place_run, the lane's filter is moved to
  // the right by `first_column`.
  void add_lane(std::int32_t channel, std::int32_t first_column = 0) {
    PLUMB_DCHECK(lanes_.count < vectors_ * format_.lanes());
    PLUMB_DCHECK(0 <= channel && channel < problem_.output_channels());
    first_columns_[lanes_.count] = first_column;
    lanes_.channels[lanes_.count++] = channel;
  }

  // For a method that has loops for Rescaling::chained.
  void allow_chained_formula() { lanes_.may_chain = true; }

  // Gives every lane its weight of tap (row, column) in a depthwise filter, as product `slot` of
  // `step`. A method that packs the filter more than once sets `is_copy` after the first time, so
  // that each weight counts once in the totals.
  void place_tap(std::int32_t step, std::int32_t slot, std::int32_t row, std::int32_t column,
                 bool is_copy = false);

  // Fills the steps from `step` on with a *run*: the weights of some adjacent taps in one filter
  // row, with all their input channels. `weight_offset` is added to integer weights.
  void place_run(std::int32_t step, std::int32_t row, Range columns, std::int32_t weight_offset);

  // Places a whole filter of floats or pairs, so that its taps take turns: each step of the input
  // channels becomes one step for each tap.
  void place_interleaved_taps();

  // Writes the header and the fields, and puts the weights in the instruction set's order.
  void finish();

 private:
  template <class Packed, int kProducts>
  void place(std::int32_t step, std::int32_t row, Range columns, std::int32_t weight_offset,
             std::int32_t step_spacing = 1);
  void place_stored_quads(std::int32_t step, std::int32_t row);
  template <class Weight>
  void read_run(std::int32_t lane, std::int32_t row, std::int32_t column, std::int32_t first,
                std::span<Weight> values);
  template <class Packed>
  void convert_run(std::int32_t lane, std::span<const std::int16_t> integers,
                   std::int32_t weight_offset, Packed* packed);

  [[nodiscard]] std::byte* step_weights(std::int32_t step) const;

  VectorFormat format_;
  std::int32_t vectors_;
  const ConvProblem& problem_;
  const ConvWeights& weights_;
  std::byte* block_;
  BlockLanes lanes_;
  std::int32_t first_columns_[BlockLanes::kMaxCount] = {};
  std::int32_t steps_ = 0;
  std::int32_t run_steps_ = 0;
};

}  // namespace plumb::inline vector
