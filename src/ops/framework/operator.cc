#include "ops/framework/operator.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "ops/framework/registry.h"

namespace plumb::ops {

Result<std::vector<std::int64_t>> NodeView::constant_integers(std::size_t position,
                                                              const char* name) const {
  const Tensor& tensor = input(position);
  if (tensor.type != DType::int32 && tensor.type != DType::int64) {
    return invalid("its ", name, " must be int32 or int64, not ", tensor.type);
  }
  if (!tensor.is_constant()) {
    return unsupported("its ", name, " must be constant, not computed from the model's inputs");
  }
  std::vector<std::int64_t> values(tensor.shape.elements());
  const std::byte* data = tensor.data.bytes.data();
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
    values[i] =
        tensor.type == DType::int32 ? load<std::int32_t>(data, i) : load<std::int64_t>(data, i);
  }
  return values;
}

Task& Lowering::emit(BoundKernel bound, std::vector<TensorId> inputs,
                     std::vector<TensorId> outputs) {
  lowered_.writers.resize(lowered_.storage.size(), -1);
  for (const TensorId id : outputs) {
    lowered_.writers[lowered_.storage[id]] = static_cast<std::int32_t>(lowered_.tasks.size());
  }
  return lowered_.tasks.emplace_back(
      make_task(std::move(bound), std::move(inputs), std::move(outputs), node_index_));
}

const Task* Lowering::writer_of(TensorId id) const {
  const TensorId source = lowered_.storage[id];
  const std::int32_t writer = source < std::ssize(lowered_.writers) ? lowered_.writers[source] : -1;
  return writer < 0 ? nullptr : &lowered_.tasks[writer];
}

void Lowering::alias(TensorId view, TensorId source) { lowered_.alias(view, source); }

Result<TensorId> Lowering::emit_node(Node part) {
  part.outputs = {add_tensor({.type = output().type})};
  PLUMB_TRY(infer_node(graph(), part));
  Lowering lowering(graph(), part, node_index_, options_, lowered_);
  if (lowering.output().bytes() != 0) PLUMB_TRY(lowering.definition().compute.lower(lowering));
  return part.outputs[0];
}

TensorId Lowering::add_tensor(Tensor tensor) { return lowered_.add(graph(), std::move(tensor)); }

TensorId Lowering::packed(PackingKey key, std::int64_t bytes, PackFunction write) {
  PLUMB_DCHECK(0 <= bytes && bytes <= kMaxBytes);
  key.add_value(bytes);
  return add_tensor(
      {.type = DType::uint8,
       .shape = {static_cast<std::int32_t>(bytes)},
       .packing = std::make_shared<const Packing>(Packing{std::move(key), std::move(write)})});
}

}  // namespace plumb::ops
