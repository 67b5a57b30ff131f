// How exported firmware holds and runs a Program. Freestanding.
#pragma once

#include <cstddef>
#include <span>

#include "program/chain.h"

namespace plumb::firmware {

struct FirmwareStep {
  int first_stage = 0;
  std::span<const RowCall> schedule = {};  // Empty unless the step is a chain.
};

// Told which stage has just run. In a chain that happens once for every few rows.
using StageObserver = void(int stage, void* context);

// Every operand lies in the arena or the constants. Returns false as run_tile does.
inline bool run_steps(std::span<const FirmwareStep> steps, const StaticLayer* stages,
                      const Memory& memory, StageObserver* observer, void* context) {
  for (const FirmwareStep& step : steps) {
    const auto notify = [&](int stage) {
      if (observer != nullptr) observer(step.first_stage + stage, context);
    };
    if (step.schedule.empty()) {
      if (!run_whole(stages[step.first_stage], memory)) return false;
      notify(0);
    } else if (!run_chain(stages + step.first_stage, step.schedule, memory, notify)) {
      return false;
    }
  }
  return true;
}

}  // namespace plumb::firmware
