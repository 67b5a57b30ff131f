#include "opencl/engine/schedule.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace plumb::opencl {
namespace {

class Scheduler {
 public:
  Scheduler(const Program& program, const EntryPoint& entry,
            std::vector<std::vector<Action>>& actions)
      : program_(program), entry_(entry), actions_(actions) {
    for (const Contents& input : entry.input_contents) tensors_[input.tensor].on_host = true;
    for (const VariableUse& use : entry.variables)
      tensors_[use.before.contents.tensor].on_host = true;
    for (std::int32_t index = entry.steps.begin; index < entry.steps.end; ++index) note_uses(index);
    for (const Contents& output : entry.output_contents) need(output, entry.steps.end);
    for (const VariableUse& use : entry.variables) need(use.after.contents, entry.steps.end);
  }

  void schedule() {
    for (std::int32_t index = entry_.steps.begin; index < entry_.steps.end; ++index) {
      if (program_.steps[index].jump.kind != Jump::Kind::none) gather_on_host(index, index);
      add_layer(index);
      if (!landings_.contains(index + 1) && index + 1 < entry_.steps.end) continue;
      gather_on_host(index, index + 1);
      for (const TensorId id : std::exchange(on_device_, {})) tensors_[id].on_device = false;
    }
  }

 private:
  struct TensorState {
    // Where its value is up to date. Nowhere, for a constant or one not yet written.
    bool on_host = false;
    bool on_device = false;
    PlacedContents place = {};  // As it was last written.
    std::int32_t writer = 0;
    std::int32_t first_write = -1;
    std::int32_t last_need = -1;
  };

  void need(const Contents& contents, std::int32_t step) {
    std::int32_t& last_need = tensors_[contents.tensor].last_need;
    last_need = std::max(last_need, step);
  }

  void note_uses(std::int32_t index) {
    const Layer& layer = program_.layers[index];
    for (const Contents& input : layer.input_contents) need(input, index);
    for (const Handover& handover : layer.handovers) need(handover.value.contents, index);
    for (const Contents& output : layer.output_contents) {
      need(output, index);
      std::int32_t& first_write = tensors_[output.tensor].first_write;
      if (first_write < 0) first_write = index;
    }
    const Jump& jump = program_.steps[index].jump;
    if (jump.kind != Jump::Kind::none) landings_.insert(index + jump.distance);
    if (!jump.closes_loop()) return;
    for (std::int32_t inner = index + jump.distance; inner < index; ++inner) {
      for (const Contents& input : program_.layers[inner].input_contents) {
        if (tensors_[input.tensor].first_write < index + jump.distance) need(input, index);
      }
    }
  }

  // Fetches, in one step, what only the device has and what is needed from another step on.
  void gather_on_host(std::int32_t step, std::int32_t needed_from) {
    for (const TensorId id : on_device_) {
      const TensorState& tensor = tensors_[id];
      if (tensor.last_need >= needed_from) bring(tensor.place, false, step, tensor.writer);
    }
  }

  void bring(const PlacedContents& what, bool to_device, std::int32_t step, std::int32_t layer) {
    TensorState& tensor = tensors_[what.contents.tensor];
    const bool is_only_across = tensor.on_host == to_device && tensor.on_device != to_device;
    if (!is_only_across || what.contents.bytes == 0) return;
    actions_[step].push_back({to_device ? Action::Kind::upload : Action::Kind::download, layer,
                              what.operand, what.contents.bytes});
    tensor.on_host = tensor.on_device = true;
    on_device_.insert(what.contents.tensor);
  }

  void add_layer(std::int32_t index) {
    const Layer& layer = program_.layers[index];
    const bool on_device = layer.device == program::Device::opencl;
    for (std::size_t k = 0; k < layer.inputs.size(); ++k) {
      bring({layer.inputs[k], layer.input_contents[k]}, on_device, index, index);
    }
    // Several layers may each write a part of a tensor.
    for (std::size_t k = 0; k < layer.outputs.size(); ++k) {
      const PlacedContents output = {layer.outputs[k], layer.output_contents[k]};
      bring(output, on_device, index, index);
      TensorState& tensor = tensors_[output.contents.tensor];
      tensor = {!on_device, on_device, output, index, tensor.first_write, tensor.last_need};
      if (on_device) on_device_.insert(output.contents.tensor);
    }
    for (const Handover& handover : layer.handovers) {
      tensors_[handover.heir].on_host = true;
      tensors_[handover.heir].on_device = false;
    }
    actions_[index].push_back({on_device ? Action::Kind::on_device : Action::Kind::on_cpu, index});
  }

  const Program& program_;
  const EntryPoint& entry_;
  std::vector<std::vector<Action>>& actions_;
  std::map<TensorId, TensorState> tensors_;
  std::set<TensorId> on_device_;     // All that may be there.
  std::set<std::int32_t> landings_;  // The steps that jumps lead to.
};

}  // namespace

std::vector<std::vector<Action>> schedule_of(const Program& program) {
  std::vector<std::vector<Action>> actions(program.steps.size());
  for (const EntryPoint& entry : program.entry_points)
    Scheduler(program, entry, actions).schedule();
  return actions;
}

}  // namespace plumb::opencl
