#include "opencl/engine/placement.h"

#include <algorithm>
#include <optional>
#include <set>

#include "opencl/driver/devices.h"
#include "opencl/engine/layer_launches.h"
#include "ops/framework/definition.h"

namespace plumb::opencl {
namespace {

class FloatJudge {
 public:
  explicit FloatJudge(std::string_view choice) : choice_(choice) {}

  bool is_exact(FloatUse use) {
    if (use == FloatUse::none || use == FloatUse::inexact) return use == FloatUse::none;
    if (!device_) {
      const Result<DeviceFacts> found = find_device(choice_);
      device_ = found ? *found : DeviceFacts{};
    }
    return device_->rounds_to_nearest && (use == FloatUse::nearest || device_->has_denormals) &&
           (use != FloatUse::division || device_->divides_correctly);
  }

 private:
  std::string_view choice_;
  std::optional<DeviceFacts> device_;
};

}  // namespace

void place_layers(Program& program, std::string_view device) {
  FloatJudge judge(device);
  // The tensors whose last bit may change an integer or a ranking.
  std::set<TensorId> decisive;
  // What outlives a run or a body may reach any layer.
  for (const EntryPoint& entry : program.entry_points) {
    for (const VariableUse& use : entry.variables) decisive.insert(use.after.contents.tensor);
  }
  auto first_in_loop = program.layers.end();
  for (auto layer = program.layers.end(); layer != program.layers.begin();) {
    --layer;
    const Jump& jump = program.steps[layer - program.layers.begin()].jump;
    if (jump.closes_loop()) first_in_loop = std::min(first_in_loop, layer + jump.distance);
    for (const Handover& handover : layer->handovers)
      decisive.insert(handover.value.contents.tensor);
    if (jump.kind != Jump::Kind::none) continue;
    const bool must_be_exact = !is_float(layer->output_type) ||
                               ops::definition_of(layer->op).traits.ranks_floats ||
                               decisive.contains(layer->output_contents[0].tensor);
    // A float convolution is exact nowhere, so what comes before it need not be.
    if (must_be_exact && layer->multiply_adds == 0) {
      for (const Contents& input : layer->input_contents) decisive.insert(input.tensor);
    }
    // The host needs a loop's counters and conditions in every iteration.
    if (layer >= first_in_loop && layer->run != nullptr && layer->output_shape.elements() == 1)
      continue;
    const auto [launches, floats] = launches_of(program, *layer);
    if (!launches.empty() && (!must_be_exact || judge.is_exact(floats))) {
      layer->device = program::Device::opencl;
      layer->kernel = launches[0].kernel;
    }
  }
}

}  // namespace plumb::opencl
