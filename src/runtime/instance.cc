#include "runtime/instance.h"

#include <cstdint>
#include <utility>

#include <algorithm>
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

// The first `bytes` of `given`, or else of a new allocation that `own` keeps.
Result<Buffer> take_memory(const char* role, std::size_t bytes, std::optional<Buffer> given,
                           platform::AlignedBytes& own) {
  if (!given) {
    PLUMB_TRY_VALUE(allocated, platform::AlignedBytes::allocate(bytes));
    own = std::move(allocated);
    return Buffer(own.data(), bytes);
  }
  const std::size_t size = given->data() == nullptr ? 0 : given->size();
  if (size < bytes)
    return invalid("the ", role, " has ", size, " bytes, but ", bytes, " are needed");
  if (reinterpret_cast<std::uintptr_t>(given->data()) % Model::kArenaAlignment != 0) {
    return invalid("the ", role, " is not aligned to ", Model::kArenaAlignment, " bytes");
  }
  return Buffer(given->data(), bytes);
}

}  // namespace

Result<Instance> Instance::create(std::shared_ptr<const CompiledModel> model,
                                  std::optional<Buffer> arena, std::optional<Buffer> state) {
  const Program& program = model->program;
  PLUMB_TRY_VALUE(backend, find_backend(program.target));
  if (backend == nullptr && !runs_here(program.target)) {
    return unsupported("this CPU cannot run the target ", program.target);
  }
  Instance instance;
  PLUMB_TRY_VALUE(arena_bytes,
                  take_memory("arena", program.arena_bytes, arena, instance.own_arena_));
  PLUMB_TRY_VALUE(state_bytes,
                  take_memory("state", program.state_bytes, state, instance.own_state_));
  if (overlap(arena_bytes, state_bytes)) return invalid("the state overlaps the arena");
  PLUMB_TRY_VALUE(executor, backend != nullptr
                                ? backend->make_executor(program, model->device, model->tune)
                                : make_cpu_executor(program));
  instance.arena_ = arena_bytes;
  instance.state_ = state_bytes;
  instance.executor_ = std::move(executor);
  for (const SignatureInfo& signature : model->signatures) {
    instance.inputs_.resize(std::max(instance.inputs_.size(), signature.inputs.size()));
    instance.outputs_.resize(std::max(instance.outputs_.size(), signature.outputs.size()));
  }
  instance.model_ = std::move(model);
  instance.reset();
  return instance;
}

Status Instance::choose_signature(std::size_t position) {
  if (const SignatureInfo& chosen = model_->signatures[position]; chosen.refusal) {
    return make_error(chosen.refusal->code(), "the signature '", printable(chosen.key),
                      "' cannot run: ", chosen.refusal->message());
  }
  entry_point_ = position;
  return {};
}

Buffer Instance::input(std::size_t position) const {
  const std::vector<TensorInfo>& tensors = signature().inputs;
  if (position >= tensors.size()) return {};
  return {arena_.data() + program().entry_points[entry_point_].input_offsets[position],
          tensors[position].bytes};
}

Buffer Instance::output(std::size_t position) const {
  const std::vector<TensorInfo>& tensors = signature().outputs;
  if (position >= tensors.size()) return {};
  return {arena_.data() + program().entry_points[entry_point_].output_offsets[position],
          tensors[position].bytes};
}

Status Instance::run(LayerTimes times, StepCounts counts) {
  for (std::size_t k = 0; k < inputs_.size(); ++k) inputs_[k] = input(k).data();
  for (std::size_t k = 0; k < outputs_.size(); ++k) outputs_[k] = output(k).data();
  return execute(times, counts);
}

// A buffer at its own place in the arena is kept apart from the rest by the plan.
Status Instance::check_apart(std::span<const ConstBuffer> inputs,
                             std::span<const Buffer> outputs) const {
  for (std::size_t in = 0; in < inputs.size(); ++in) {
    if (overlap(inputs[in], arena_) && inputs[in].data() != input(in).data()) {
      return invalid("the buffer of input ", in, " overlaps the arena");
    }
    if (overlap(inputs[in], state_))
      return invalid("the buffer of input ", in, " overlaps the state");
  }
  for (std::size_t out = 0; out < outputs.size(); ++out) {
    if (overlap(outputs[out], arena_)) {
      if (outputs[out].data() == output(out).data()) continue;
      return invalid("the buffer of output ", out, " overlaps the arena");
    }
    if (overlap(outputs[out], state_)) {
      return invalid("the buffer of output ", out, " overlaps the state");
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

Status Instance::run(std::span<const ConstBuffer> inputs, std::span<const Buffer> outputs) {
  PLUMB_TRY(bind_buffers("input", inputs, signature().inputs, inputs_));
  PLUMB_TRY(bind_buffers("output", outputs, signature().outputs, outputs_));
  PLUMB_TRY(check_apart(inputs, outputs));
  return execute({}, {});
}

Status Instance::execute(LayerTimes times, StepCounts counts) {
  const Bindings bindings = {.arena = arena_.data(),
                             .inputs = inputs_.data(),
                             .outputs = outputs_.data(),
                             .state = state_.data(),
                             .entry_point = entry_point_,
                             .max_iterations = model_->max_loop_iterations,
                             .stop = stop_.get(),
                             .counts = counts};
  // A request that came between runs stops this one before it changes the state.
  Status status = stop_->load(std::memory_order_relaxed) ? check_running(bindings)
                                                         : executor_->run(bindings, times);
  if (!status) stop_->store(false, std::memory_order_relaxed);
  return status;
}

void Instance::reset() { reset_state(program(), state_.data()); }

Status Instance::check_saved(ConstBuffer saved) const {
  const std::size_t size = saved.data() == nullptr ? 0 : saved.size();
  if (const std::size_t expected = saved_state_bytes(program()); size != expected) {
    return invalid("this model's saved state takes ", expected, " bytes, but the buffer has ",
                   size);
  }
  if (overlap(saved, state_)) return invalid("the buffer overlaps the state itself");
  return {};
}

Status Instance::save_state(Buffer saved) const {
  PLUMB_TRY(check_saved(saved));
  plumb::save_state(program(), state_.data(), saved.data());
  return {};
}

Status Instance::restore_state(ConstBuffer saved) {
  PLUMB_TRY(check_saved(saved));
  plumb::restore_state(program(), saved.data(), state_.data());
  return {};
}

}  // namespace plumb::runtime
