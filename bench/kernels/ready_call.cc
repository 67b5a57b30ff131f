#include "ready_call.h"

#include <algorithm>

#include "core/bytes.h"
#include "ir/packing.h"

namespace plumb::bench {
namespace {

// Floats lie in [-1, 1), since random bits would include denormals, which some CPUs are slow on.
test::Bytes seeded_value(const Tensor& tensor) {
  test::Random random(tensor.bytes());
  test::Bytes value(tensor.bytes());
  random.fill(value);
  for (std::int64_t i = 0; tensor.type == DType::float32 && i < tensor.shape.elements(); ++i) {
    store(value.data(), i, random.signed_unit());
  }
  return value;
}

}  // namespace

ReadyCall::ReadyCall(const Graph& graph, const ops::Task& task)
    : function_(task.kernel.run),
      domain_(task.domain),
      params_(zeros(task.params_bytes)),
      scratch_(zeros(task.scratch_bytes)) {
  task.write_params(params_);
  for (const TensorId id : task.inputs) {
    const Tensor& input = graph.tensors[id];
    inputs_.push_back(
        {input.is_constant() ? keep(value_of(input).bytes) : keep(seeded_value(input))});
  }
  for (const TensorId id : task.outputs) outputs_.push_back({zeros(graph.tensors[id].bytes())});
}

ReadyCall::ReadyCall(const conv_test::ConvCase& conv, const ConvKernel& row)
    : function_(row.kernel.run) {
  const conv::ConvChoice choice = *conv::choose_kernel(conv.problem(), row);
  const conv_test::ConvData data = conv_test::random_data(conv);
  domain_ = choice.needs.domain;
  params_ = keep(conv_test::pack(choice, conv.spec(), data));
  scratch_ = zeros(choice.needs.scratch_bytes);
  inputs_ = {{keep(data.input)}, {params_ + choice.weights_offset()}};
  outputs_.push_back({zeros(conv::output_bytes(choice.problem))});
}

void ReadyCall::run() const {
  bool bad_data = false;
  for (std::int32_t image = 0; image < domain_.images; ++image) {
    function_(
        {params_, inputs_.data(), outputs_.data(), scratch_, domain_.whole(image), &bad_data});
  }
}

std::byte* ReadyCall::keep(std::span<const std::byte> bytes) {
  std::byte* const kept =
      buffers_.emplace_back(*platform::AlignedBytes::allocate(bytes.size())).data();
  std::ranges::copy(bytes, kept);
  return kept;
}

std::byte* ReadyCall::zeros(std::size_t size) { return keep(test::Bytes(size)); }

}  // namespace plumb::bench
