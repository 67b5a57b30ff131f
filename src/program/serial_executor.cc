#include "program/serial_executor.h"

#include <algorithm>
#include <vector>

#include "core/compiler.h"

namespace plumb::inline program {
namespace {

// Whether an operand has the same address in every run with one arena and one state.
bool stays_in_place(const Operand& operand) {
  using enum Operand::Base;
  return operand.ring_rows == 0 && operand.base != input && operand.base != output &&
         operand.base != frame;
}

// A layer of a small model takes little longer than finding its operands. So a step that is one
// call of one kernel keeps its arguments from run to run, and finds again only those that move.
class PreparedCall {
 public:
  PreparedCall(const Program& program, const Step& step) {
    const Layer& layer = program.layers[step.first_layer];
    if (step.is_chain() || step.parts != 1 || layer.run == nullptr || layer.domain.images != 1 ||
        operand_table_bytes(layer.inputs.size(), layer.outputs.size()) != 0) {
      return;
    }
    layer_ = &layer;
    moves_ = !std::ranges::all_of(layer.inputs, stays_in_place) ||
             !std::ranges::all_of(layer.outputs, stays_in_place);
  }

  [[nodiscard]] bool exists() const { return layer_ != nullptr; }

  // The call then points into this object, which must not be moved.
  void prepare(const Memory& memory) {
    call_ = {.params = memory.readable(layer_->params),
             .inputs = inputs_,
             .outputs = outputs_,
             .scratch = memory.writable(layer_->scratch),
             .tile = layer_->domain.whole(0),
             .bad_data = &bad_data_};
    locate_operands(*layer_, memory, inputs_, outputs_);
  }

  // Returns false as run_tile does.
  [[nodiscard]] bool run(const Memory& memory) {
    if (moves_) locate_operands(*layer_, memory, inputs_, outputs_);
    bad_data_ = false;
    layer_->run(call_);
    return !bad_data_;
  }

 private:
  const Layer* layer_ = nullptr;
  bool moves_ = false;
  bool bad_data_ = false;
  KernelCall call_;
  InputRows inputs_[kMaxOperands];
  OutputRows outputs_[kMaxOperands];
};

class SerialExecutor final : public Executor {
 public:
  explicit SerialExecutor(const Program& program)
      : program_(program), prepared_for_(program.entry_points.size()) {
    calls_.reserve(program.steps.size());
    for (const Step& step : program.steps) calls_.emplace_back(program, step);
  }

  PLUMB_FLATTEN Status run(const Bindings& bindings, LayerTimes times) override {
    const Memory memory = memory_of(program_, bindings);
    prepare(bindings.entry_point, memory);
    Stopwatch stopwatch(times);
    return walk_steps(program_, bindings, [&](std::int32_t index) {
      const Step& step = program_.steps[index];
      bool sound = true;
      if (calls_[index].exists()) {
        sound = calls_[index].run(memory);
        stopwatch.lap(step.first_layer);
      } else {
        for (std::int32_t part = 0; sound && part < step.parts; ++part) {
          sound = run_part(program_, step, part, bindings, stopwatch);
        }
      }
      return sound ? Status() : bad_data_error(program_, step);
    });
  }

 private:
  void prepare(std::size_t entry_point, const Memory& memory) {
    Memory& last = prepared_for_[entry_point];
    if (last.arena != nullptr && last.arena == memory.arena && last.state == memory.state) return;
    last = memory;
    const Range steps = program_.entry_points[entry_point].steps;
    for (std::int32_t index = steps.begin; index < steps.end; ++index) {
      if (calls_[index].exists()) calls_[index].prepare(memory);
    }
  }

  const Program& program_;
  std::vector<PreparedCall> calls_;   // By step.
  std::vector<Memory> prepared_for_;  // By entry point.
};

}  // namespace

std::unique_ptr<Executor> make_serial_executor(const Program& program) {
  return std::make_unique<SerialExecutor>(program);
}

}  // namespace plumb::inline program
