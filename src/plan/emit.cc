#include "plan/emit.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "core/check.h"
#include "core/error.h"
#include "ir/packing.h"
#include "platform/interrupt.h"

namespace plumb::plan {
namespace {

// Offsets in the one blob of constants. Each task's parameters lie beside the tensors that it is
// the first to read, so a run goes through the blob once, from start to end.
struct ConstantOffsets {
  static constexpr std::int64_t kNone = -1;

  std::vector<std::int64_t> params;   // By time.
  std::vector<std::int64_t> tensors;  // By TensorId.
  std::vector<TensorId> stored;       // One of the tensors that share each offset.
  std::int64_t bytes = 0;
};

ConstantOffsets place_constants(const Workload& work, std::int64_t alignment) {
  ConstantOffsets offsets = {{}, std::vector(work.uses.size(), ConstantOffsets::kNone), {}};
  const auto take = [&](std::size_t bytes) {
    const std::int64_t offset = round_up(offsets.bytes, alignment);
    offsets.bytes = offset + static_cast<std::int64_t>(bytes);
    return offset;
  };
  std::map<std::reference_wrapper<const PackingKey>, std::int64_t, std::less<PackingKey>> packed;
  const auto place = [&](TensorId id) {
    const Tensor& tensor = work.tensor(id);
    if (tensor.packing != nullptr) {
      const auto [known, is_new] =
          packed.emplace(tensor.packing->key, round_up(offsets.bytes, alignment));
      if (!is_new) return known->second;
    }
    offsets.stored.push_back(id);
    return take(tensor.bytes());
  };
  for (const ops::Task& task : work.tasks) {
    offsets.params.push_back(take(task.params_tensor == kAbsent ? task.params_bytes : 0));
    for_each_read(task, [&](TensorId view) {
      const TensorId id = work.storage[view];
      if (work.tensor(id).is_constant() && offsets.tensors[id] == ConstantOffsets::kNone) {
        offsets.tensors[id] = place(id);
      }
    });
  }
  return offsets;
}

Result<platform::AlignedBytes> pack_constants(const Workload& work,
                                              const ConstantOffsets& offsets) {
  PLUMB_TRY_VALUE(blob, platform::AlignedBytes::allocate(offsets.bytes));
  for (std::int32_t time = 0; time < work.size(); ++time) {
    const ops::Task& task = work.tasks[time];
    PLUMB_TRY(platform::check_interrupt());
    // Cleared a task at a time, the bytes are still in the cache when it writes them.
    const std::int64_t end = time + 1 < work.size() ? offsets.params[time + 1] : offsets.bytes;
    std::memset(blob.data() + offsets.params[time], 0, end - offsets.params[time]);
    if (task.params_tensor == kAbsent && task.write_params) {
      task.write_params(blob.data() + offsets.params[time]);
    }
  }
  for (const TensorId id : offsets.stored) {
    const Tensor& tensor = work.tensor(id);
    std::ranges::copy(tensor.data.bytes, blob.data() + offsets.tensors[id]);
    if (tensor.packing != nullptr) tensor.packing->write(blob.data() + offsets.tensors[id]);
  }
  return std::move(blob);
}

// Every size and offset fits in 32 bits by now.
std::int32_t narrow(std::int64_t bytes) {
  PLUMB_DCHECK(std::in_range<std::int32_t>(bytes));
  return static_cast<std::int32_t>(bytes);
}

class Binder {
 public:
  Binder(const Workload& work, const ArenaPlan& plan, const ConstantOffsets& constants)
      : work_(work), plan_(plan), constants_(constants) {}

  [[nodiscard]] Contents contents_of(TensorId id) const {
    const Tensor& tensor = work_.tensor(id);
    return {work_.storage[id], static_cast<std::int32_t>(tensor.bytes()),
            static_cast<std::int32_t>(size_of(tensor.type))};
  }

  [[nodiscard]] Layer make_layer(std::int32_t time, std::size_t step) const {
    const ops::Task& task = work_.tasks[time];
    Layer layer;
    layer.family = task.family;
    layer.kernel = task.kernel;
    layer.run = task.kernel.run;
    layer.custom = task.custom;
    if (task.params_tensor == kAbsent) {
      layer.params = {Operand::Base::constants, 0, narrow(constants_.params[time])};
      layer.params_contents.bytes = static_cast<std::int32_t>(task.params_bytes);
    } else {
      layer.params = operand_for(task.params_tensor);
      layer.params_contents = contents_of(task.params_tensor);
    }
    for (std::size_t k = 0; k < task.inputs.size(); ++k) {
      layer.inputs.push_back(operand_for(task.inputs[k]));
      layer.input_contents.push_back(contents_of(task.inputs[k]));
      layer.input_contents.back().window = work_.row_window(task, k);
    }
    for (const TensorId id : task.outputs) {
      layer.outputs.push_back(operand_for(id));
      layer.output_contents.push_back(contents_of(id));
    }
    layer.scratch.offset = narrow(plan_.scratch_offsets[step]);
    layer.scratch_bytes = static_cast<std::int32_t>(task.scratch_bytes);
    layer.domain = task.domain;
    layer.elementwise = task.elementwise;
    describe(task, layer);
    return layer;
  }

 private:
  [[nodiscard]] Operand operand_for(TensorId view) const {
    const TensorId id = work_.storage[view];
    const TensorUse& use = work_.uses[id];
    if (use.input >= 0) return {Operand::Base::input, use.input};
    if (use.output >= 0) return {Operand::Base::output, use.output};
    if (work_.tensor(id).is_constant()) {
      return {Operand::Base::constants, 0, narrow(constants_.tensors[id])};
    }
    return {Operand::Base::arena, 0, narrow(plan_.offsets[id]), plan_.ring_rows[id]};
  }

  void describe(const ops::Task& task, Layer& layer) const {
    layer.op = Op::reshape;
    if (task.node >= 0) {
      const Node& node = work_.graph->nodes[task.node];
      layer.op = node.op;
      layer.fused = node.fused;
      layer.file_index = node.file_index;
    }
    if (!task.inputs.empty()) layer.input_shape = work_.tensor(task.inputs[0]).shape;
    layer.output_shape = work_.tensor(task.outputs[0]).shape;
    layer.output_type = work_.tensor(task.outputs[0]).type;
    layer.multiply_adds = task.multiply_adds;
  }

  const Workload& work_;
  const ArenaPlan& plan_;
  const ConstantOffsets& constants_;
};

void list_allocations(const Workload& work, const ArenaPlan& plan, Program& program) {
  using Kind = ArenaAllocation::Kind;
  std::vector<std::int32_t> step_of;
  for (std::int32_t index = 0; index < std::ssize(plan.steps); ++index) {
    step_of.resize(step_of.size() + plan.steps[index].layer_count, index);
  }
  step_of.push_back(step_of.empty() ? 0 : step_of.back());
  const auto add_for_each_part = [&](ArenaAllocation allocation) {
    const Step& step = plan.steps[allocation.first_step];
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
  for (std::int32_t index = 0; index < std::ssize(plan.steps); ++index) {
    const std::int32_t first = plan.steps[index].first_layer;
    const std::int64_t bytes =
        scratch_bytes_of(work, {first, first + plan.steps[index].layer_count});
    if (bytes == 0) continue;
    add_for_each_part({Kind::scratch, name_of(program.layers[first].op),
                       narrow(plan.scratch_offsets[index]), narrow(bytes), index, index});
  }
}

}  // namespace

Result<Program> emit_program(const Workload& work, ArenaPlan plan, const TargetTraits& traits) {
  const ConstantOffsets constants = place_constants(work, traits.alignment);
  if (plan.arena_bytes > kMaxBytes || constants.bytes > kMaxBytes) {
    return unsupported("the arena needs ", plan.arena_bytes, " bytes and the constants ",
                       constants.bytes, ", but the limit for each is ", kMaxBytes);
  }
  Program program = {.arena_bytes = static_cast<std::size_t>(plan.arena_bytes),
                     .alignment = narrow(traits.alignment),
                     .keeps_inputs = work.keeps_inputs};
  const Binder binder(work, plan, constants);
  program.layers.reserve(work.tasks.size());
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    for (std::int32_t k = 0; k < plan.steps[step].layer_count; ++k) {
      program.layers.push_back(binder.make_layer(plan.steps[step].first_layer + k, step));
    }
  }
  for (const TensorId id : work.graph->inputs) {
    program.input_offsets.push_back(plan.offsets[id]);
    program.input_contents.push_back(binder.contents_of(id));
  }
  for (const TensorId id : work.outputs) {
    program.output_offsets.push_back(plan.offsets[id]);
    program.output_contents.push_back(binder.contents_of(id));
  }
  list_allocations(work, plan, program);
  program.steps = std::move(plan.steps);
  PLUMB_TRY_VALUE(blob, pack_constants(work, constants));
  program.constants = std::move(blob);
  return program;
}

}  // namespace plumb::plan
