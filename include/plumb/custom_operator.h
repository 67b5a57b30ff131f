// Custom operators: functions of your own, for operators that a file names and Plumb lacks.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "plumb/result.h"
#include "plumb/tensor_info.h"
#include "plumb/types.h"

namespace plumb {

// One use of a custom operator in a model.
struct CustomNode {
  std::vector<std::byte> options = {};  // As in the file, which usually holds a FlexBuffers map.
  std::vector<TensorInfo> inputs = {};  // One that the file leaves out has the shape {0}.
  std::vector<TensorInfo> outputs = {};
  std::size_t scratch_bytes = 0;
};

// The memory of one call, which is valid only until it returns. No output overlaps an input.
struct CustomCall {
  const CustomNode& node;
  std::span<const ConstBuffer> inputs;
  std::span<const Buffer> outputs;
  Buffer scratch;  // It is aligned to 8, and holds nothing from one call to the next.
};

// A model keeps a copy of this. Either function may fail by returning an error or by throwing.
struct CustomOperator {
  std::string name = {};  // The custom code in the file.

  // Computes all of the outputs, on the thread that called Session::run. Sessions that run at once
  // call it at once.
  std::function<Status(const CustomCall&)> run = {};

  // Checks a node while the model loads, and may do so more than once. The node arrives with the
  // file's output shapes and the `scratch_bytes` below, and those are all that this may change.
  // Without it, the node's inputs must have the file's shapes.
  std::function<Status(CustomNode&)> prepare = {};

  std::size_t scratch_bytes = 0;
};

}  // namespace plumb
