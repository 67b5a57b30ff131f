#include "program/executor.h"

#include "core/error.h"
#include "core/float_mode.h"
#include "platform/interrupt.h"

namespace plumb::inline program {

bool run_part(const Program& program, const Step& step, std::int32_t part, const Bindings& bindings,
              Stopwatch& stopwatch) {
  PLUMB_DCHECK(0 <= part && part < step.parts);
  const DefaultFloatMode float_mode;
  const Memory memory = {bindings.arena, program.constants.data(), bindings.inputs,
                         bindings.outputs, std::ptrdiff_t{part} * step.part_stride};
  const Layer& first = program.layers[step.first_layer];
  if (step.is_chain()) {
    return run_chain(&first, step.schedules[part], memory,
                     [&](std::size_t layer) { stopwatch.lap(step.first_layer + layer); });
  }
  bool sound = true;
  if (step.parts == 1) {
    sound = run_whole(first, memory);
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

Status SerialExecutor::run(const Bindings& bindings, LayerTimes times) {
  Stopwatch stopwatch(times);
  for (const Step& step : program_.steps) {
    PLUMB_TRY(platform::check_interrupt());
    for (std::int32_t part = 0; part < step.parts; ++part) {
      if (!run_part(program_, step, part, bindings, stopwatch)) {
        return bad_data_error(program_, step);
      }
    }
  }
  return {};
}

}  // namespace plumb::inline program
