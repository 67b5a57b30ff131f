#include "c_api/custom_operator.h"

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "c_api/boundary.h"
#include "program/custom_layer.h"

namespace plumb::c_api {
namespace {

static_assert(PLUMB_MAX_RANK == Shape::kMaxRank);
static_assert(sizeof(plumb_custom_tensor) <= kCArgumentBytes);

plumb_custom_tensor custom_tensor_to_c(const TensorInfo& tensor) {
  plumb_custom_tensor described = {.bytes = tensor.bytes,
                                   .rank = static_cast<std::size_t>(tensor.shape.rank()),
                                   .type = to_c(tensor.type),
                                   .scale = tensor.scale,
                                   .zero_point = tensor.zero_point};
  std::ranges::copy(tensor.shape, described.shape);
  return described;
}

// Fills `tensors` with the inputs and then the outputs, and returns a call without any memory.
plumb_custom_call describe_call(const CustomNode& node, plumb_custom_tensor* tensors,
                                void* user_data) {
  plumb_custom_tensor* next = tensors;
  for (const auto* ends : {&node.inputs, &node.outputs}) {
    for (const TensorInfo& tensor : *ends) std::construct_at(next++, custom_tensor_to_c(tensor));
  }
  return {.inputs = tensors,
          .input_count = node.inputs.size(),
          .outputs = tensors + node.inputs.size(),
          .output_count = node.outputs.size(),
          .options = node.options.data(),
          .options_bytes = node.options.size(),
          .user_data = user_data};
}

Status call_c_function(plumb_custom_function* function, plumb_custom_call& call) {
  const int result = function(&call);
  if (result == 0) return {};
  return call.message != nullptr ? invalid(call.message)
                                 : invalid("its function returned ", result);
}

Status prepare_in_c(const plumb_custom_operator& custom, CustomNode& node) {
  std::vector<plumb_custom_tensor> tensors(node.inputs.size() + node.outputs.size());
  plumb_custom_call call = describe_call(node, tensors.data(), custom.user_data);
  call.scratch_bytes = custom.scratch_bytes;
  PLUMB_TRY(call_c_function(custom.prepare, call));
  for (std::size_t k = 0; k < node.outputs.size(); ++k) {
    const plumb_custom_tensor& output = tensors[node.inputs.size() + k];
    if (output.rank > PLUMB_MAX_RANK) {
      return invalid("its output ", k, " would have a rank above ", Shape::kMaxRank);
    }
    node.outputs[k].shape = Shape(std::span(output.shape, output.rank));
  }
  node.scratch_bytes = call.scratch_bytes;
  return {};
}

Status run_in_c(const plumb_custom_operator& custom, const CustomCall& given) {
  const CustomNode& node = given.node;
  auto* const tensors = reinterpret_cast<plumb_custom_tensor*>(c_argument_room(given));
  plumb_custom_call call = describe_call(node, tensors, custom.user_data);
  for (std::size_t k = 0; k < node.inputs.size(); ++k) {
    tensors[k].data = const_cast<std::byte*>(given.inputs[k].data());
  }
  for (std::size_t k = 0; k < node.outputs.size(); ++k) {
    call.outputs[k].data = given.outputs[k].data();
  }
  call.scratch = given.scratch.data();
  call.scratch_bytes = given.scratch.size();
  return call_c_function(custom.run, call);
}

}  // namespace

Result<CustomOperator> custom_operator_from_c(const plumb_custom_operator& given) {
  PLUMB_TRY(check_given("a custom operator's name", given.name));
  CustomOperator custom = {.name = given.name};
  if (given.run != nullptr)
    custom.run = [given](const CustomCall& call) { return run_in_c(given, call); };
  if (given.prepare != nullptr) {
    custom.prepare = [given](CustomNode& node) { return prepare_in_c(given, node); };
  }
  custom.scratch_bytes = given.scratch_bytes;
  return custom;
}

}  // namespace plumb::c_api
