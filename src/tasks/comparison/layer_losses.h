// Finds the layers whose quantization loses most.
//
// Of two versions of a model, the coarse one has the narrower types, and the other is called fine.
// The error in a layer's result is mostly inherited from earlier layers, so it does not tell which
// layer is at fault. A layer's own loss does: the fine layer is given the very inputs that the
// coarse one had, and their results are compared.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "tasks/comparison/noise.h"
#include "tasks/comparison/version.h"

namespace plumb::tasks {

struct LayerLoss {
  // In the coarse version's file.
  std::int32_t op_index = 0;
  std::string op = {};
  std::string tensor_name = {};  // Of its result.

  Noise own = {};
  Noise accumulated = {};  // With each version running on its own results.
};

struct LayerLosses {
  std::size_t coarse = 1;  // Which of the versions it is.
  // The coarse version's layers, and how many of them have a counterpart.
  std::size_t layers = 0;
  std::size_t matched = 0;
  std::vector<LayerLoss> losses = {};  // Worst first. Those that lose nothing are left out.
};

// The same input, as each version takes it.
using Sample = std::array<runtime::Bytes, 2>;

// Each version has one input, and there is at least one sample. They run on this machine's CPU.
Outcome<LayerLosses> measure_layer_losses(const std::array<Version, 2>& versions,
                                          std::span<const Sample> samples);

}  // namespace plumb::tasks
