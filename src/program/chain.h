// How kernels are called, alone or in a chain. Freestanding: the executor and exported firmware
// both run a Program through these loops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/check.h"
#include "kernels/api/domain.h"
#include "kernels/api/kernel.h"

namespace plumb::inline program {

// The most inputs, and the most outputs, of one kernel.
inline constexpr std::size_t kMaxOperands = 4;

struct Operand {
  enum class Base : std::uint8_t { arena, constants, input, output };

  Base base = Base::arena;
  std::int32_t position = 0;  // Which input or output.
  std::int32_t offset = 0;
  std::int32_t ring_rows = 0;  // 0 for a whole tensor.
};

// One kernel and where its operands lie. `Operands` is a container of Operand.
template <class Operands>
struct BasicStage {
  Kernel kernel = {};
  Operand params = {};
  Operands inputs = {};
  Operands outputs = {};
  Operand scratch = {};
  Domain domain = {};
};

// The form that can be a constant in firmware.
using Stage = BasicStage<std::span<const Operand>>;

// One call in a chain's schedule: some rows of one stage's output, in all columns and blocks.
struct RowStep {
  std::uint16_t stage = 0;
  std::uint16_t first_row = 0;
  std::uint16_t rows = 0;
};

// What the bases of operands stand for in one run.
struct Memory {
  std::byte* arena = nullptr;
  const std::byte* constants = nullptr;
  const std::byte* const* inputs = nullptr;
  std::byte* const* outputs = nullptr;
  // Added to the offsets of scratch and rings, of which each thread has its own.
  std::ptrdiff_t part_offset = 0;

  [[nodiscard]] std::byte* writable(const Operand& operand) const {
    if (operand.base == Operand::Base::output) return outputs[operand.position] + operand.offset;
    return arena + operand.offset + (operand.ring_rows != 0 ? part_offset : 0);
  }

  [[nodiscard]] const std::byte* readable(const Operand& operand) const {
    if (operand.base == Operand::Base::constants) return constants + operand.offset;
    if (operand.base == Operand::Base::input) return inputs[operand.position] + operand.offset;
    return writable(operand);
  }
};

// Each function below returns false if a kernel met an unusable index or divisor in its data.

template <class Operands>
[[nodiscard]] bool run_tile(const BasicStage<Operands>& stage, const Tile& tile,
                            const Memory& memory) {
  PLUMB_DCHECK(stage.inputs.size() <= kMaxOperands && stage.outputs.size() <= kMaxOperands);
  InputRows inputs[kMaxOperands];
  OutputRows outputs[kMaxOperands];
  for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
    inputs[i] = {memory.readable(stage.inputs[i]), stage.inputs[i].ring_rows};
  }
  for (std::size_t i = 0; i < stage.outputs.size(); ++i) {
    outputs[i] = {memory.writable(stage.outputs[i]), stage.outputs[i].ring_rows};
  }
  bool bad_data = false;
  stage.kernel.run({memory.readable(stage.params), inputs, outputs,
                    memory.writable(stage.scratch) + memory.part_offset, tile, &bad_data});
  return !bad_data;
}

// Computes all of a stage that is in no chain.
template <class Operands>
[[nodiscard]] bool run_whole(const BasicStage<Operands>& stage, const Memory& memory) {
  for (std::int32_t image = 0; image < stage.domain.images; ++image) {
    if (!run_tile(stage, stage.domain.whole(image), memory)) return false;
  }
  return true;
}

// Follows the schedule once per image. `after_call` gets the index of each stage that has just run,
// for keeping time.
template <class AnyStage, class AfterCall>
[[nodiscard]] bool run_chain(const AnyStage* stages, std::span<const RowStep> schedule,
                             const Memory& memory, const AfterCall& after_call) {
  for (std::int32_t image = 0; image < stages[0].domain.images; ++image) {
    for (const RowStep step : schedule) {
      Tile tile = stages[step.stage].domain.whole(image);
      tile.rows = {step.first_row, step.first_row + step.rows};
      if (!run_tile(stages[step.stage], tile, memory)) return false;
      after_call(step.stage);
    }
  }
  return true;
}

}  // namespace plumb::inline program
