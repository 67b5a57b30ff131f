// How exported firmware holds and runs a Program. Freestanding.
#pragma once

#include <cstddef>
#include <span>

#include "program/chain.h"

namespace plumb::firmware {

struct FirmwareStep {
  int first_layer = 0;
  std::span<const RowCall> schedule = {};  // Empty unless the step is a chain.
};

// Told which layer has just run. In a chain that happens once for every few rows.
using LayerObserver = void(int layer, void* context);

// Every operand lies in the arena or the constants. Returns false as run_tile does.
inline bool run_steps(std::span<const FirmwareStep> steps, const StaticLayer* layers,
                      const Memory& memory, LayerObserver* observer, void* context) {
  for (const FirmwareStep& step : steps) {
    const auto notify = [&](int layer) {
      if (observer != nullptr) observer(step.first_layer + layer, context);
    };
    if (step.schedule.empty()) {
      if (!run_whole(layers[step.first_layer], memory)) return false;
      notify(0);
    } else if (!run_chain(layers + step.first_layer, step.schedule, memory, notify)) {
      return false;
    }
  }
  return true;
}

}  // namespace plumb::firmware
