#include "program/custom_layer.h"

#include <exception>
#include <memory>
#include <span>

#include "core/bytes.h"
#include "core/error.h"

namespace plumb::inline program {
namespace {

// A kernel can only say that it failed. A custom layer has one tile, so it runs on the thread that
// asks for the reason.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is a constant expression.
constinit thread_local Error last_failure = {ErrorCode::invalid, ""};

template <class Function, class Argument>
Status catching(const Function& function, Argument& argument) {
  try {
    return function(argument);
  } catch (const std::exception& exception) {
    return Error(ErrorCode::system, exception.what());
  }
}

// Makes a buffer for each tensor in `room`, from the operands of those that are not empty.
template <class Byte>
std::span<const BasicBuffer<Byte>> make_buffers(std::span<const TensorInfo> tensors,
                                                const BasicRows<Byte>* operands, std::byte* room) {
  static_assert(sizeof(BasicBuffer<Byte>) <= kBufferArgumentBytes);
  auto* const buffers = reinterpret_cast<BasicBuffer<Byte>*>(room);
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    const std::size_t bytes = tensors[k].bytes;
    std::construct_at(buffers + k, bytes == 0 ? nullptr : (operands++)->data, bytes);
  }
  return {buffers, tensors.size()};
}

Status call_function(const CustomLayer& layer, const KernelCall& call) {
  const CustomNode& node = layer.node;
  std::byte* const output_room = call.scratch + node.inputs.size() * kBufferArgumentBytes;
  const CustomCall arguments = {node,
                                make_buffers(node.inputs, call.inputs, call.scratch),
                                make_buffers(node.outputs, call.outputs, output_room),
                                {call.scratch + layer.argument_bytes(), node.scratch_bytes}};
  return catching(layer.custom->run, arguments);
}

}  // namespace

void call_custom_operator(const KernelCall& call) {
  const auto* const layer = static_cast<const CustomLayer*>(load<const void*>(call.params));
  const Status status =
      layer == nullptr ? unsupported("it has no function to run") : call_function(*layer, call);
  if (status) return;
  last_failure = status.error();
  *call.bad_data = true;
}

Status call_prepare(const std::function<Status(CustomNode&)>& prepare, CustomNode& node) {
  return catching(prepare, node);
}

Error custom_layer_error(const CustomLayer& layer) {
  return make_error(last_failure.code(), "the custom operator ", layer.custom->name,
                    " failed: ", last_failure.message());
}

}  // namespace plumb::inline program
