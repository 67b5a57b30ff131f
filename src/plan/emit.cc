#include "plan/emit.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/check.h"
#include "core/error.h"
#include "plan/constants.h"
#include "plan/state_layout.h"

namespace plumb::plan {
namespace {

// About how much work lies between two checks for an interrupt. A check may read a clock.
constexpr double kNanosecondsBetweenChecks = 100'000;

// Every size and offset fits in 32 bits by now.
std::int32_t narrow(std::integral auto number) {
  PLUMB_DCHECK(std::in_range<std::int32_t>(number));
  return static_cast<std::int32_t>(number);
}

// Turns the tensors of one plan into operands.
class Binder {
 public:
  Binder(const Plan& plan, const ConstantOperands& constants, const StateLayout& state)
      : work_(*plan.work), plan_(plan.arena), constants_(constants), state_(state) {}

  [[nodiscard]] Contents contents_of(TensorId id) const {
    const Tensor& tensor = work_.tensor(id);
    return {.tensor = work_.values[id],
            .bytes = narrow(tensor.bytes()),
            .element_bytes = narrow(size_of(tensor.type)),
            .position = work_.positions[id]};
  }

  [[nodiscard]] Layer make_layer(std::int32_t time, std::size_t step) const {
    const ops::Task& task = work_.tasks[time];
    Layer layer;
    layer.family = task.family;
    layer.kernel = task.kernel;
    layer.run = task.kernel.run;
    layer.custom = task.custom;
    layer.params = constants_.params[time];
    layer.params_contents.bytes = narrow(task.params_bytes);
    for (std::size_t k = 0; k < task.inputs.size(); ++k) {
      layer.inputs.push_back(operand_for(task.inputs[k]));
      layer.input_contents.push_back(contents_of(task.inputs[k]));
      layer.input_contents.back().window = work_.row_window(task, k);
    }
    for (const TensorId id : task.outputs) {
      layer.outputs.push_back(operand_for(id));
      layer.output_contents.push_back(contents_of(id));
    }
    for (const auto [place, value] : task.assignments) {
      layer.handovers.push_back({placed(value), work_.values[place]});
    }
    layer.scratch.offset = narrow(plan_.scratch_offsets[step]);
    layer.scratch_bytes = narrow(task.scratch_bytes);
    layer.domain = task.domain;
    layer.elementwise = task.elementwise;
    layer.overwrites = task.overwrites;
    describe(task, layer);
    return layer;
  }

  // In a ring, a run finds the history and leaves the window. Both are placed as they would lie if
  // the ring did not turn.
  [[nodiscard]] VariableUse use_of(const StateUse& state) const {
    const auto [variable, before, after] = state.tensors;
    const std::optional<StateRing>& ring = state_.variables[variable].ring;
    if (!ring) return {variable, placed(before), placed(after)};
    const PlacedContents window = {{Operand::Base::state, 0, ring->rows_offset},
                                   contents_of(state.owner)};
    PlacedContents history = window;
    history.contents.bytes -= state.frame_bytes;
    return {variable, history, window};
  }

 private:
  [[nodiscard]] PlacedContents placed(TensorId id) const {
    return {operand_for(id), contents_of(id)};
  }

  [[nodiscard]] Operand operand_for(TensorId id) const {
    const TensorId owner = work_.storage[id];
    const TensorUse& use = work_.uses[owner];
    const std::int32_t position = work_.positions[id];
    if (use.input >= 0) return {Operand::Base::input, use.input, position};
    if (use.output >= 0) return {Operand::Base::output, use.output, position};
    if (use.state >= 0) return state_operand(work_.states[use.state], id);
    if (work_.tensor(owner).is_constant()) {
      Operand constant = constants_.tensors[owner];
      constant.offset += position;
      return constant;
    }
    return {Operand::Base::arena, 0, narrow(plan_.offsets[owner] + position),
            plan_.ring_rows[owner]};
  }

  [[nodiscard]] Operand state_operand(const StateUse& state, TensorId id) const {
    const VariablePlace& variable = state_.variables[state.tensors.variable];
    const std::int32_t position = work_.positions[id];
    if (const std::optional<StateRing>& ring = variable.ring) {
      if (!work_.is_partial(id)) {
        return {Operand::Base::state, ring->cursor_offset, ring->rows_offset, ring->ring_rows()};
      }
      return {Operand::Base::frame, ring->cursor_offset,
              position - ring->history_rows * ring->row_bytes};
    }
    // A window ends where its variable does.
    const std::int32_t end = variable.offset + variable.bytes;
    return {Operand::Base::state, 0,
            end - narrow(work_.tensor(work_.values[id]).bytes()) + position};
  }

  void describe(const ops::Task& task, Layer& layer) const {
    const SourceNode origin = task.origin.value_or(SourceNode());
    layer.op = origin.op;
    layer.fused = origin.fused;
    layer.file_index = origin.file_index;
    layer.file_subgraph = origin.file_subgraph;
    layer.multiply_adds = task.multiply_adds;
    if (!task.inputs.empty()) layer.input_shape = work_.tensor(task.inputs[0]).shape;
    if (task.outputs.empty()) return;
    layer.output_shape = work_.tensor(task.outputs[0]).shape;
    layer.output_type = work_.tensor(task.outputs[0]).type;
  }

  const Workload& work_;
  const ArenaPlan& plan_;
  const ConstantOperands& constants_;
  const StateLayout& state_;
};

// The plan's steps and layers are the last of the Program's.
void list_allocations(const Workload& work, const ArenaPlan& plan, Program& program) {
  using Kind = ArenaAllocation::Kind;
  const Range steps = program.entry_points.back().steps;
  std::vector<std::int32_t> step_of;
  for (std::int32_t index = steps.begin; index < steps.end; ++index) {
    step_of.resize(step_of.size() + program.steps[index].layer_count, index);
  }
  step_of.push_back(step_of.empty() ? std::max(steps.begin - 1, 0) : step_of.back());
  const auto add_for_each_part = [&](ArenaAllocation allocation) {
    const Step& step = program.steps[allocation.first_step];
    for (std::int32_t part = 0; part < step.parts; ++part) {
      if (part > 0) allocation.offset += step.part_stride;
      program.allocations.push_back(allocation);
    }
  };

  for (TensorId id = 0; id < std::ssize(work.uses); ++id) {
    const TensorUse& use = work.uses[id];
    if (use.bytes == 0) continue;
    const Kind kind = use.input >= 0    ? Kind::input
                      : use.output >= 0 ? Kind::output
                                        : Kind::activation;
    ArenaAllocation allocation = {kind,
                                  work.tensor(id).name,
                                  narrow(plan.offsets[id]),
                                  narrow(use.bytes),
                                  step_of[std::max(use.first_write, 0)],
                                  step_of[use.last_use]};
    if (plan.ring_rows[id] == 0) {
      program.allocations.push_back(std::move(allocation));
      continue;
    }
    allocation.kind = Kind::ring;
    allocation.bytes =
        narrow(plan.ring_rows[id] * output_row_bytes(work, work.tasks[use.first_write]));
    add_for_each_part(std::move(allocation));
  }
  for (std::int32_t k = 0; k < steps.size(); ++k) {
    const std::int32_t first = plan.steps[k].first_layer;
    const std::int64_t bytes = scratch_bytes_of(work, {first, first + plan.steps[k].layer_count});
    if (bytes == 0) continue;
    const std::int32_t index = steps.begin + k;
    add_for_each_part({Kind::scratch, name_of(program.layers[program.steps[index].first_layer].op),
                       narrow(plan.scratch_offsets[k]), narrow(bytes), index, index});
  }
}

// The plan's steps, with their jumps counted in steps, and their checks for an interrupt.
std::vector<Step> finished_steps(const Plan& plan, const TargetTraits& traits) {
  const Workload& work = *plan.work;
  std::vector<Step> steps = plan.arena.steps;
  double unchecked = 0;
  for (std::int32_t index = 0; index < std::ssize(steps); ++index) {
    Step& step = steps[index];
    for (std::int32_t k = 0; k < step.layer_count; ++k) {
      unchecked += estimate_nanoseconds(work, work.tasks[step.first_layer + k], traits);
    }
    step.jump = work.tasks[step.first_layer].jump;
    step.checks_interrupt = unchecked > kNanosecondsBetweenChecks || step.jump.closes_loop();
    if (step.checks_interrupt) unchecked = 0;
    const auto target = std::ranges::lower_bound(steps, step.first_layer + step.jump.distance, {},
                                                 &Step::first_layer);
    step.jump.distance = narrow(target - steps.begin()) - index;
  }
  return steps;
}

void add_entry_point(const Plan& plan, const Binder& binder, const TargetTraits& traits,
                     Program& program) {
  const Workload& work = *plan.work;
  const std::int32_t first_step = narrow(program.steps.size());
  const std::int32_t first_layer = narrow(program.layers.size());
  EntryPoint entry = {.steps = {first_step, first_step + narrow(plan.arena.steps.size())},
                      .layers = {first_layer, first_layer + work.size()},
                      .arena_bytes = static_cast<std::size_t>(plan.arena.arena_bytes)};
  program.layers.reserve(entry.layers.end);
  for (Step& step : finished_steps(plan, traits)) {
    for (std::int32_t k = 0; k < step.layer_count; ++k) {
      program.layers.push_back(
          binder.make_layer(step.first_layer + k, program.steps.size() - first_step));
    }
    step.first_layer += first_layer;
    program.steps.push_back(std::move(step));
  }
  for (const TensorId id : work.graph->inputs) {
    entry.input_offsets.push_back(plan.arena.offsets[id]);
    entry.input_contents.push_back(binder.contents_of(id));
  }
  for (const TensorId id : work.outputs) {
    entry.output_offsets.push_back(plan.arena.offsets[id]);
    entry.output_contents.push_back(binder.contents_of(id));
  }
  for (const StateUse& state : work.states) {
    entry.variables.push_back(binder.use_of(state));
    const std::optional<StateRing>& ring = program.variables[state.tensors.variable].ring;
    if (ring) entry.rings.push_back(*ring);
  }
  program.arena_bytes = std::max(program.arena_bytes, entry.arena_bytes);
  program.keeps_inputs = work.keeps_inputs;
  program.entry_points.push_back(std::move(entry));
  list_allocations(work, plan.arena, program);
}

}  // namespace

Result<Program> emit_program(std::span<const Plan> plans, std::span<const Tensor> variables,
                             const TargetTraits& traits, WeightCache* cache) {
  PLUMB_TRY_VALUE(state, lay_out_state(plans, variables, traits.alignment));
  Program program = {.alignment = narrow(traits.alignment),
                     .state_bytes = static_cast<std::size_t>(state.bytes),
                     .variables = state.variables};
  PLUMB_TRY_VALUE(constants, pack_constants(plans, cache, program));
  for (std::size_t k = 0; k < plans.size(); ++k) {
    add_entry_point(plans[k], Binder(plans[k], constants[k], state), traits, program);
  }
  return program;
}

}  // namespace plumb::plan
