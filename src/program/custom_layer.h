// How a Program calls a user's function for a custom operator.
//
// A custom layer is a layer like any other, whose kernel is `call_custom_operator`. That builds the
// function's arguments at the start of the layer's scratch, so that a call needs no heap, and no
// more stack for many operands than for few. Firmware has a kernel of its own for the same layout.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "kernels/api/kernel.h"
#include "plumb/custom_operator.h"

namespace plumb::inline program {

// The scratch holds a buffer for each tensor, then a C struct for each, and then the function's own
// bytes. These are the sizes of those two entries, which suffice on any target.
inline constexpr std::size_t kBufferArgumentBytes = 16;
inline constexpr std::size_t kCArgumentBytes = 72;

// The layer's operands are those of the node's tensors that are not empty. Its parameters are the
// address of this struct, or null if the operator was only declared for an export.
struct CustomLayer {
  std::shared_ptr<const CustomOperator> custom = {};
  CustomNode node = {};
  std::string kernel_name = {};

  // Where the function's own scratch starts.
  [[nodiscard]] std::size_t argument_bytes() const {
    return (node.inputs.size() + node.outputs.size()) * (kBufferArgumentBytes + kCArgumentBytes);
  }
};

KernelFunction call_custom_operator;

// The room for the C structs of a call that `call_custom_operator` has made.
inline std::byte* c_argument_room(const CustomCall& call) {
  return call.scratch.data() - (call.inputs.size() + call.outputs.size()) * kCArgumentBytes;
}

// Calls the user's function, and turns an exception into an error.
Status call_prepare(const std::function<Status(CustomNode&)>& prepare, CustomNode& node);

// Why this thread's last call of the layer's function failed.
Error custom_layer_error(const CustomLayer& layer);

}  // namespace plumb::inline program
