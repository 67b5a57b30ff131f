#include "opencl/engine/schedule.h"

#include <map>
#include <utility>

namespace plumb::opencl {
namespace {

class Scheduler {
 public:
  explicit Scheduler(const Program& program) : program_(program) {
    for (const Contents& input : program.input_contents) copies_[input.tensor] = {.on_host = true};
  }

  std::vector<Action> schedule() && {
    for (std::int32_t index = 0; index < std::ssize(program_.layers); ++index) add_layer(index);
    for (std::int32_t k = 0; k < std::ssize(program_.output_contents); ++k) {
      const Contents& output = program_.output_contents[k];
      bring({Operand::Base::output, k}, output, false, copies_[output.tensor].writer);
    }
    return std::move(actions_);
  }

 private:
  // Where a tensor's value is up to date. Nowhere, for a constant or one not yet written.
  struct Copies {
    bool on_host = false;
    bool on_device = false;
    std::int32_t writer = 0;
  };

  void bring(const Operand& operand, const Contents& contents, bool to_device, std::int32_t layer) {
    Copies& copies = copies_[contents.tensor];
    const bool is_only_across = copies.on_host == to_device && copies.on_device != to_device;
    if (!is_only_across || contents.bytes == 0) return;
    actions_.push_back({to_device ? Action::Kind::upload : Action::Kind::download, layer, operand,
                        contents.bytes});
    copies.on_host = copies.on_device = true;
  }

  void add_layer(std::int32_t index) {
    const Layer& layer = program_.layers[index];
    const bool on_device = layer.device == program::Device::opencl;
    bring(layer.params, layer.params_contents, on_device, index);
    for (std::size_t k = 0; k < layer.inputs.size(); ++k) {
      bring(layer.inputs[k], layer.input_contents[k], on_device, index);
    }
    // Several layers may each write a part of a tensor.
    for (std::size_t k = 0; k < layer.outputs.size(); ++k) {
      bring(layer.outputs[k], layer.output_contents[k], on_device, index);
      copies_[layer.output_contents[k].tensor] = {!on_device, on_device, index};
    }
    actions_.push_back({on_device ? Action::Kind::on_device : Action::Kind::on_cpu, index});
  }

  const Program& program_;
  std::map<TensorId, Copies> copies_;
  std::vector<Action> actions_;
};

}  // namespace

std::vector<Action> schedule_of(const Program& program) { return Scheduler(program).schedule(); }

}  // namespace plumb::opencl
