// The loops of the lone methods. See packer.h.
#pragma once

#include <type_traits>

#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/lone/packer.h"

namespace plumb::PLUMB_ISA::lone {

using namespace plumb::lone;

// Calls `visit` with the start of each input row under the window. It divides only for the first.
template <class Visit>
PLUMB_INLINE void for_each_window_row(const KernelCall& call, const ConvParams& p,
                                      const Visit& visit) {
  const InputRows input = call.inputs[0];
  const std::ptrdiff_t ring_bytes = std::ptrdiff_t{input.ring_rows} * p.input.row;
  const std::ptrdiff_t stride = std::ptrdiff_t{p.y.dilation} * p.input.row;
  std::ptrdiff_t offset = input.row(call.tile.image, 0, p.input) - input.data;
  for (std::int32_t left = p.y.filter; left > 0; --left) {
    visit(input.data + offset);
    offset += stride;
    if (offset >= ring_bytes) offset -= ring_bytes;
  }
}

template <class Math, class Block, class Sum, int kVectors, class Count>
PLUMB_INLINE void store_block(const typename Math::Output& output_stage,
                              const Sum (&sums)[1][kVectors], Block block, std::byte* pixel,
                              Count count) {
  const auto address = [pixel](int /*pixel*/) { return pixel; };
  if (PLUMB_UNLIKELY(Math::uses(Rescaling::general, block.bytes))) {
    output_stage.template store<Math::kGeneral>(sums, block, address, count);
  } else {
    output_stage.template store<Math::kTwoSided>(sums, block, address, count);
  }
}

// For a Math of bytes.
template <class Math>
PLUMB_INLINE void convolve(const KernelCall& call) {
  constexpr VectorFormat kFormat = Math::kFormat;
  constexpr int kVectors = regular_block_vectors(kFormat);
  constexpr std::ptrdiff_t kOperandBytes = kFormat.operand_bytes();
  constexpr std::ptrdiff_t kVectorValues = kVectorBytes / kOperandBytes;
  constexpr int kProducts = kFormat.products_per_lane();
  using Block = PackedBlock<Math::kMultiplication, kVectors>;

  const auto p = load<ConvParams>(call.params);
  const std::ptrdiff_t run_values = std::ptrdiff_t{p.x.filter} * p.group_inputs;
  const std::ptrdiff_t run_steps = (run_values + kProducts - 1) / kProducts;
  std::byte* const operands = align_up(call.scratch, kCacheLine);
  Math::with_converter(p, [&](const auto& convert) PLUMB_INLINE_LAMBDA {
    std::byte* staged = operands;
    for_each_window_row(call, p, [&](const std::byte* row) PLUMB_INLINE_LAMBDA {
      // The last vector starts early, so that it reads nothing past the run.
      const std::ptrdiff_t last = run_values - kVectorValues;
      for (std::ptrdiff_t i = 0; i < last; i += kVectorValues) {
        store_vector(staged + i * kOperandBytes, convert(row + i));
      }
      store_vector(staged + last * kOperandBytes, convert(row + last));
      staged += run_steps * kProducts * kOperandBytes;
    });
  });

  const std::ptrdiff_t steps = p.y.filter * run_steps;
  constexpr std::ptrdiff_t kFieldBytes = kFormat.weights_offset(kVectors);
  const std::ptrdiff_t block_bytes = kFieldBytes + steps * Block::kStepBytes;
  const typename Math::Output output_stage(p);
  std::byte* const pixel = call.outputs[0].row(call.tile.image, 0, p.output);
  for (std::int32_t index = call.tile.blocks.begin; index < call.tile.blocks.end; ++index) {
    const Block block = {packed_weights(call) + index * block_bytes};
    I32 sums[1][kVectors];
    PLUMB_UNROLL (v, kVectors) sums[0][v] = Math::start(block, v);
    const std::byte* weights = block.first_step();
    PLUMB_UNROLL_BY(2)
    for (std::ptrdiff_t step = 0; step < steps; ++step, weights += Block::kStepBytes) {
      const auto data = splat<I32>(load<std::int32_t>(operands, step));
      PLUMB_UNROLL (v, kVectors) {
        sums[0][v] = in_register(
            Math::accumulate(sums[0][v], data, Math::template weights<Block>(weights, v)));
      }
    }
    const std::int32_t first = index * kVectors * kLanes;
    store_block<Math>(output_stage, sums, block, pixel + first,
                      min(p.group_outputs - first, kVectors * kLanes));
  }
}

// `add_step(sums, first, second, weights)` multiplies a block's channels under a step's first tap
// and, if the step has one, its second.
template <class Math, class AddStep>
PLUMB_INLINE void convolve_depthwise(const KernelCall& call, const ConvParams& p,
                                     const AddStep& add_step) {
  constexpr VectorFormat kFormat = Math::kFormat;
  constexpr int kVectors = kDepthwiseBlockVectors;
  constexpr int kProducts = kFormat.products_per_lane();
  using Block = PackedBlock<Math::kMultiplication, kVectors>;

  std::byte* const list = call.scratch;
  std::ptrdiff_t taps = 0;
  const std::ptrdiff_t tap_stride = std::ptrdiff_t{p.x.dilation} * p.input.column;
  for_each_window_row(call, p, [&](const std::byte* row) PLUMB_INLINE_LAMBDA {
    store(list, taps++, row);
    for (std::int32_t tap = 1; tap < p.x.filter; ++tap) store(list, taps++, row + tap * tap_stride);
  });
  // The weight of a tap that fills up the last step is zero.
  store(list, taps, load<const std::byte*>(list));

  constexpr std::ptrdiff_t kFieldBytes = kFormat.weights_offset(kVectors);
  const std::ptrdiff_t block_bytes =
      kFieldBytes + (taps + kProducts - 1) / kProducts * Block::kStepBytes;
  constexpr std::ptrdiff_t kElementBytes = Math::kRequantizes ? 1 : sizeof(float);
  const typename Math::Output output_stage(p);
  std::byte* const pixel = call.outputs[0].row(call.tile.image, 0, p.output);
  const ChannelBlocks blocks = depthwise_blocks(kLanes, p);
  const Range channels = blocks.channels_of(call.tile.blocks);
  Block block = {packed_weights(call) + channels.begin / blocks.width * block_bytes};
  for (std::int32_t next = channels.begin; next < channels.end; next += blocks.width) {
    const std::ptrdiff_t offset = blocks.start(next) * kElementBytes;
    typename Math::Sum sums[1][kVectors];
    PLUMB_UNROLL (v, kVectors) sums[0][v] = Math::start(block, v);
    const std::byte* weights = block.first_step();
    for (std::ptrdiff_t tap = 0; tap < taps; tap += kProducts, weights += Block::kStepBytes) {
      add_step(sums[0], load<const std::byte*>(list, tap) + offset,
               load<const std::byte*>(list, tap + kProducts - 1) + offset, weights);
    }
    store_block<Math>(output_stage, sums, block, pixel + offset,
                      std::integral_constant<int, kVectors * kLanes>());
    block.bytes += block_bytes;
  }
}

}  // namespace plumb::PLUMB_ISA::lone
