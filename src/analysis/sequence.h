// Runs a model several times over, so that each run starts from the state of the one before.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/runner.h"

namespace plumb::analysis {

// The inputs and outputs of a sequence are stacked: each has a new first axis, with an item for
// each run.
struct Sequence {
  std::optional<std::int32_t> runs = {};        // Without it there is one run, and no new axis.
  std::vector<std::int32_t> reset_before = {};  // Runs, from 0, that start from the initial state.

  // Fails if a stacked tensor would be beyond the limits on rank or size.
  [[nodiscard]] Outcome<std::vector<TensorInfo>> stacked(std::span<const TensorInfo> tensors) const;
};

Outcome<std::vector<runtime::Bytes>> run_sequence(const runtime::SharedModel& model,
                                                  std::span<const runtime::Bytes> inputs,
                                                  const Sequence& sequence);

}  // namespace plumb::analysis
