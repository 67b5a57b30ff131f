// The public operators: checks of the caller's objects around a DeviceKernel.
#include <algorithm>
#include <limits>
#include <mutex>
#include <vector>

#include "conv/choice.h"
#include "core/float_mode.h"
#include "opencl/conv/conv_launch.h"
#include "opencl/driver/device_kernel.h"
#include "opencl/driver/resources.h"
#include "plumb/opencl.h"

namespace plumb::opencl {
namespace {

Result<conv::ConvChoice> choose_for_device(conv::ConvKind kind, const ConvSpec& spec) {
  const DefaultFloatMode float_mode;
  PLUMB_TRY_VALUE(problem, conv::make_problem(kind, spec));
  PLUMB_TRY_VALUE(choice, conv::choose_kernel(problem, Target::opencl));
  if (!choice.row->kernel.features.has(Feature::opencl)) {
    return unsupported("there is no OpenCL convolution of ", problem.type, " data");
  }
  PLUMB_TRY(check_item_count(conv_launch(choice.problem)));
  return choice;
}

ConvNeeds device_needs_of(const conv::ConvChoice& choice) {
  return {.output_shape = conv::output_shape(choice.problem),
          .output_bytes = static_cast<std::size_t>(conv::output_bytes(choice.problem)),
          .packed_bytes = choice.weight_bytes(),
          .work_items = conv_launch(choice.problem).items,
          .kernel = choice.row->kernel.name};
}

Result<ConvNeeds> validate_for_device(conv::ConvKind kind, const ConvSpec& spec) {
  PLUMB_TRY_VALUE(choice, choose_for_device(kind, spec));
  return device_needs_of(choice);
}

Status check_values(const char* name, ConstBuffer buffer, std::int64_t count, DType type) {
  const std::size_t size = buffer.data() == nullptr ? 0 : buffer.size();
  if (size == count * size_of(type)) return {};
  return invalid("the ", name, " buffer has ", size, " bytes, but ", count, " values of ", type,
                 " take ", count * size_of(type));
}

Status check_tensor(const char* name, DeviceBuffer tensor, std::size_t bytes, DType type,
                    cl_context context) {
  auto* const info = api().clGetMemObjectInfo;
  if (tensor.memory == nullptr ||
      query<cl_context>(info, tensor.memory, CL_MEM_CONTEXT) != context ||
      query<cl_mem_object_type>(info, tensor.memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
    return invalid("the ", name, " is not a buffer of the convolution's context");
  }
  if (tensor.offset > std::numeric_limits<cl_uint>::max()) {
    return unsupported("the ", name, " offset is not below 4 GiB");
  }
  if (tensor.offset % size_of(type) != 0) {
    return invalid("the ", name, " offset ", tensor.offset, " is not aligned for ", type);
  }
  const auto size = query<std::size_t>(info, tensor.memory, CL_MEM_SIZE);
  if (tensor.offset <= size && bytes <= size - tensor.offset) return {};
  return invalid("the ", name, " buffer has ", size, " bytes, but ", bytes,
                 " are needed from offset ", tensor.offset);
}

// The same place, in the buffer that holds it if `tensor` lies in a sub-buffer. Those cannot nest.
DeviceBuffer in_whole_buffer(DeviceBuffer tensor) {
  auto* const info = api().clGetMemObjectInfo;
  auto* const whole = query<cl_mem>(info, tensor.memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (whole == nullptr) return tensor;
  return {whole, tensor.offset + query<std::size_t>(info, tensor.memory, CL_MEM_OFFSET)};
}

}  // namespace

Result<Device> Device::create(cl_context context, cl_device_id device,
                              const DeviceOptions& options) {
  PLUMB_TRY(load_api());
  if (context == nullptr) return invalid("the OpenCL context is null");
  const auto devices =
      query_all<std::vector<cl_device_id>>(api().clGetContextInfo, context, CL_CONTEXT_DEVICES);
  if (std::ranges::count(devices, device) == 0) {
    return invalid("the OpenCL device is not one of the context's");
  }
  const platform::DiskCache cache(
      options.cache_folder.value_or(platform::DiskCache::user_folder("opencl")));
  PLUMB_TRY_VALUE(compiler, Compiler::create(context, facts_of(device), cache));
  return Device(compiler, options.tune);
}

struct Convolution::State {
  State(std::shared_ptr<Compiler> its_compiler, const conv::ConvChoice& choice,
        Owned<cl_mem> its_packed, DeviceKernel its_kernel)
      : compiler(std::move(its_compiler)),
        needs(device_needs_of(choice)),
        type(choice.problem.type),
        input_span(conv::input_bytes(choice.problem)),
        packed(std::move(its_packed)),
        kernel(std::move(its_kernel)) {}

  [[nodiscard]] DeviceOperands operands(DeviceBuffer input, DeviceBuffer output) const {
    return {input, input, {packed.get()}, output};
  }

  Status tune() {
    PLUMB_TRY_VALUE(queue, make_queue(*compiler, true));
    PLUMB_TRY_VALUE(input, make_zeros(*compiler, queue.get(), input_span, "tuning"));
    PLUMB_TRY_VALUE(output, make_zeros(*compiler, queue.get(), needs.output_bytes, "tuning"));
    return kernel.tune(queue.get(), operands({input.get()}, {output.get()}));
  }

  std::shared_ptr<Compiler> compiler;
  ConvNeeds needs;
  DType type;
  std::size_t input_span;
  Owned<cl_mem> packed;
  DeviceKernel kernel;
  mutable std::mutex enqueuing;
};

Result<Convolution> Convolution::create(const Device& device, bool depthwise, const ConvSpec& spec,
                                        ConstBuffer filter, ConstBuffer bias) {
  PLUMB_TRY_VALUE(
      choice,
      choose_for_device(depthwise ? conv::ConvKind::depthwise : conv::ConvKind::regular, spec));
  PLUMB_TRY(check_values("filter", filter, spec.filter.shape.elements(), spec.filter.type));
  if (!bias.empty()) {
    PLUMB_TRY(
        check_values("bias", bias, choice.problem.output_channels(), choice.problem.bias_type));
  }
  std::vector<std::byte> bytes(choice.weight_bytes());
  const DefaultFloatMode float_mode;
  conv::pack_weights(choice, spec, filter.data(), bias.empty() ? nullptr : bias.data(),
                     bytes.data());
  PLUMB_TRY_VALUE(packed, make_constants(*device.compiler_, bytes, "the packed filter"));
  PLUMB_TRY_VALUE(kernel, DeviceKernel::create(*device.compiler_, conv_launch(choice.problem)));
  const auto state =
      std::make_shared<State>(device.compiler_, choice, std::move(packed), std::move(kernel));
  if (device.tune_ && state->kernel.can_be_tuned()) PLUMB_TRY(state->tune());
  return Convolution(state);
}

const ConvNeeds& Convolution::needs() const { return state_->needs; }

Result<cl_event> Convolution::run(cl_command_queue queue, DeviceBuffer input, DeviceBuffer output,
                                  std::span<const cl_event> after) const {
  return run(queue, input, output, {0, needs().work_items}, after);
}

Result<cl_event> Convolution::run(cl_command_queue queue, DeviceBuffer input, DeviceBuffer output,
                                  Window window, std::span<const cl_event> after) const {
  const State& state = *state_;
  if (queue == nullptr) return invalid("the OpenCL queue is null");
  cl_context context = state.compiler->context();
  PLUMB_TRY(check_tensor("input", input, state.input_span, state.type, context));
  PLUMB_TRY(check_tensor("output", output, state.needs.output_bytes, state.type, context));
  const DeviceBuffer read = in_whole_buffer(input);
  const DeviceBuffer written = in_whole_buffer(output);
  if (read.memory == written.memory && read.offset < written.offset + state.needs.output_bytes &&
      written.offset < read.offset + state.input_span) {
    return invalid("the input and the output overlap");
  }
  if (window.first < 0 || window.first > window.last || window.last > state.needs.work_items) {
    return invalid("the window from ", window.first, " to ", window.last, " is not within the ",
                   state.needs.work_items, " work items");
  }
  cl_event done = nullptr;
  const std::lock_guard lock(state.enqueuing);
  PLUMB_TRY(state.kernel.enqueue(queue, state.operands(input, output), window, after, &done));
  return done;
}

Result<ConvNeeds> Conv2D::validate(const ConvSpec& spec) {
  return validate_for_device(conv::ConvKind::regular, spec);
}

Result<Conv2D> Conv2D::create(const Device& device, const ConvSpec& spec, ConstBuffer filter,
                              ConstBuffer bias) {
  PLUMB_TRY_VALUE(made, Convolution::create(device, false, spec, filter, bias));
  return Conv2D(made);
}

Result<ConvNeeds> DepthwiseConv2D::validate(const ConvSpec& spec) {
  return validate_for_device(conv::ConvKind::depthwise, spec);
}

Result<DepthwiseConv2D> DepthwiseConv2D::create(const Device& device, const ConvSpec& spec,
                                                ConstBuffer filter, ConstBuffer bias) {
  PLUMB_TRY_VALUE(made, Convolution::create(device, true, spec, filter, bias));
  return DepthwiseConv2D(made);
}

}  // namespace plumb::opencl
