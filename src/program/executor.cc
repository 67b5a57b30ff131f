#include "program/executor.h"

#include "core/compiler.h"
#include "core/error.h"
#include "platform/interrupt.h"

namespace plumb::inline program {

// A layer of a small model takes little longer than finding its operands, so that is all inlined.
PLUMB_NOINLINE PLUMB_FLATTEN bool run_part(const Program& program, const Step& step,
                                           std::int32_t part, const Bindings& bindings,
                                           Stopwatch& stopwatch) {
  PLUMB_DCHECK(0 <= part && part < step.parts);
  Memory memory = memory_of(program, bindings);
  memory.part_offset = std::ptrdiff_t{part} * step.part_stride;
  const Layer& first = program.layers[step.first_layer];
  if (step.is_chain()) {
    return run_chain(&first, step.schedules[part], memory,
                     [&](std::size_t layer) { stopwatch.lap(step.first_layer + layer); });
  }
  bool sound = true;
  if (step.parts == 1) {
    sound = first.family == table::FamilyId::jump || run_whole(first, memory);
  } else {
    const std::int64_t items = first.domain.work_items();
    first.domain.for_each_tile(items * part / step.parts, items * (part + 1) / step.parts,
                               [&](const Tile& tile) { sound &= run_tile(first, tile, memory); });
  }
  stopwatch.lap(step.first_layer);
  return sound;
}

Error bad_data_error(const Program& program, const Step& step) {
  if (const auto& custom = program.layers[step.first_layer].custom) {
    return custom_layer_error(*custom);
  }
  return invalid(
      step.layer_count == 1 ? name_of(program.layers[step.first_layer].op) : "an operator",
      " met an index out of range, a negative exponent, or a divisor of zero, in its data");
}

Status check_running(const Bindings& bindings) {
  if (bindings.stop != nullptr && bindings.stop->load(std::memory_order_relaxed)) {
    return Error(ErrorCode::system, "the call was interrupted");
  }
  return platform::check_interrupt();
}

Error endless_loop_error(const Layer* jump, std::int64_t max_iterations) {
  Sentence loop;
  if (jump != nullptr) {
    loop.append("operator ");
    loop.append(jump->file_index);
  }
  return unsupported(loop.text(), jump != nullptr ? " (WHILE)" : "a WHILE loop",
                     " had not ended at the limit of ", max_iterations,
                     " loop iterations in a run; to allow more, raise max_loop_iterations, or give "
                     "--max-loop-iterations");
}

}  // namespace plumb::inline program
