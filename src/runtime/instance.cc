#include "runtime/instance.h"

#include <cstdint>
#include <utility>

#include "core/overlap.h"
#include "program/state.h"
#include "program/threaded_executor.h"
#include "runtime/backends.h"

namespace plumb::runtime {
namespace {

template <class Byte>
Status bind_buffers(const char* role, std::span<const BasicBuffer<Byte>> buffers,
                    const std::vector<TensorInfo>& tensors, std::vector<Byte*>& addresses) {
  if (buffers.size() != tensors.size()) {
    return invalid("the model has ", tensors.size(), " ", role, "(s), but ", buffers.size(),
                   " were given");
  }
  for (std::size_t k = 0; k < buffers.size(); ++k) {
    const TensorInfo& tensor = tensors[k];
    const std::size_t size = buffers[k].data() == nullptr ? 0 : buffers[k].size();
    if (size != tensor.bytes) {
      return invalid(role, " ", k, " is ", tensor.type, " ", tensor.shape, ", which takes ",
                     tensor.bytes, " bytes, but its buffer has ", size);
    }
    addresses[k] = buffers[k].data();
  }
  return {};
}

}  // namespace

Result<Instance> Instance::create(std::shared_ptr<const CompiledModel> model) {
  PLUMB_TRY_VALUE(arena, platform::AlignedBytes::allocate(model->program.arena_bytes));
  PLUMB_TRY_VALUE(instance, create(std::move(model), arena));
  instance.own_arena_ = std::move(arena);
  return std::move(instance);
}

Result<Instance> Instance::create(std::shared_ptr<const CompiledModel> model, Buffer arena) {
  const Program& program = model->program;
  PLUMB_TRY_VALUE(backend, find_backend(program.target));
  if (backend == nullptr && !runs_here(program.target)) {
    return unsupported("this CPU cannot run the target ", program.target);
  }
  if (arena.data() == nullptr || arena.size() < program.arena_bytes) {
    return invalid("the arena has ", arena.data() == nullptr ? 0 : arena.size(), " bytes, but ",
                   program.arena_bytes, " are needed");
  }
  if (reinterpret_cast<std::uintptr_t>(arena.data()) % Model::kArenaAlignment != 0) {
    return invalid("the arena is not aligned to ", Model::kArenaAlignment, " bytes");
  }
  PLUMB_TRY_VALUE(executor, backend != nullptr
                                ? backend->make_executor(program, model->device, model->tune)
                                : make_cpu_executor(program));
  PLUMB_TRY_VALUE(state, platform::AlignedBytes::allocate(program.state_bytes));
  program::reset_state(program, state.data());
  Instance instance;
  instance.state_ = std::move(state);
  instance.arena_ = arena.data();
  instance.executor_ = std::move(executor);
  instance.inputs_.resize(model->inputs.size());
  instance.outputs_.resize(model->outputs.size());
  instance.model_ = std::move(model);
  return instance;
}

Buffer Instance::input(std::size_t position) const {
  if (position >= inputs_.size()) return {};
  return {arena_ + model_->program.entry_points[0].input_offsets[position],
          model_->inputs[position].bytes};
}

Buffer Instance::output(std::size_t position) const {
  if (position >= outputs_.size()) return {};
  return {arena_ + model_->program.entry_points[0].output_offsets[position],
          model_->outputs[position].bytes};
}

Status Instance::run(LayerTimes times) {
  for (std::size_t k = 0; k < inputs_.size(); ++k) inputs_[k] = input(k).data();
  for (std::size_t k = 0; k < outputs_.size(); ++k) outputs_[k] = output(k).data();
  return executor_->run({arena_, inputs_.data(), outputs_.data(), state_.data()}, times);
}

// A buffer at its own place in the arena is kept apart from the rest by the plan.
Status Instance::check_apart(std::span<const ConstBuffer> inputs,
                             std::span<const Buffer> outputs) const {
  const ConstBuffer arena = {arena_, model_->program.arena_bytes};
  for (std::size_t in = 0; in < inputs.size(); ++in) {
    if (inputs[in].data() != input(in).data() && overlap(inputs[in], arena)) {
      return invalid("the buffer of input ", in, " overlaps the arena");
    }
  }
  for (std::size_t out = 0; out < outputs.size(); ++out) {
    if (outputs[out].data() == output(out).data()) continue;
    if (overlap(outputs[out], arena)) {
      return invalid("the buffer of output ", out, " overlaps the arena");
    }
    for (std::size_t in = 0; in < inputs.size(); ++in) {
      if (!overlap(inputs[in], outputs[out])) continue;
      return invalid("the buffers of input ", in, " and output ", out, " overlap");
    }
    for (std::size_t earlier = 0; earlier < out; ++earlier) {
      if (!overlap(outputs[earlier], outputs[out])) continue;
      return invalid("the buffers of outputs ", earlier, " and ", out, " overlap");
    }
  }
  return {};
}

Status Instance::run(std::span<const ConstBuffer> inputs, std::span<const Buffer> outputs,
                     LayerTimes times) {
  PLUMB_TRY(bind_buffers("input", inputs, model_->inputs, inputs_));
  PLUMB_TRY(bind_buffers("output", outputs, model_->outputs, outputs_));
  PLUMB_TRY(check_apart(inputs, outputs));
  return executor_->run({arena_, inputs_.data(), outputs_.data(), state_.data()}, times);
}

}  // namespace plumb::runtime
