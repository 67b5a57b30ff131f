#include "support/running.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "program/checker.h"
#include "runtime/instance.h"

namespace plumb::test {
namespace {

Tensors run_on_own_buffers(runtime::Instance& instance, const Tensors& inputs) {
  Tensors outputs;
  for (const TensorInfo& info : instance.model().outputs) outputs.emplace_back(info.bytes);
  EXPECT_TRUE(instance.run(std::vector<ConstBuffer>(inputs.begin(), inputs.end()),
                           std::vector<Buffer>(outputs.begin(), outputs.end())));
  return outputs;
}

}  // namespace

bool agree(DType type, ConstBuffer actual, const Bytes& expected) {
  if (actual.size() != expected.size()) return false;
  if (type != DType::float32) return std::equal(expected.begin(), expected.end(), actual.data());
  const std::ptrdiff_t count = std::ssize(expected) / 4;
  float largest = 1;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    largest = std::max(largest, std::abs(load<float>(expected.data(), i)));
  }
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const float error = std::abs(load<float>(actual.data(), i) - load<float>(expected.data(), i));
    if (!(error <= 1e-4F * largest)) return false;
  }
  return true;
}

SharedModel compiled(const Graph& graph, const ModelOptions& options,
                     const std::optional<FilePlan>& plan) {
  auto model = runtime::compile_graph(graph, plan, options);
  if (!model) throw std::runtime_error(model.error().message());
  return std::make_shared<const runtime::CompiledModel>(std::move(*model));
}

std::string refusal_of(const Graph& graph, const ModelOptions& options,
                       const std::optional<FilePlan>& plan) {
  const auto model = runtime::compile_graph(graph, plan, options);
  return model ? "" : model.error().message();
}

FilePlan spacious_plan(const Graph& graph) {
  FilePlan plan = {"spacious"};
  for (const Node& node : graph.nodes) plan.order.push_back(node.file_index);
  std::int64_t top = 0;
  for (const Tensor& tensor : graph.tensors) {
    plan.tensor_offsets.push_back(tensor.is_constant() ? FilePlan::kUnplaced : top);
    if (!tensor.is_constant()) top += round_up(static_cast<std::int64_t>(tensor.bytes()), 16);
  }
  return plan;
}

Tensors outputs_of(const SharedModel& model, const Graph& graph) {
  runtime::Instance instance = *runtime::Instance::create(model);
  return run_on_own_buffers(instance, random_inputs(graph));
}

Tensors unplanned_outputs(const Graph& graph) {
  return outputs_of(compiled(graph, {.target = Target::reference, .plan = PlanSource::file},
                             spacious_plan(graph)),
                    graph);
}

void expect_outputs(const SharedModel& model, const Graph& graph, const Tensors& expected) {
  const Status safe = check_program(model->program);
  ASSERT_TRUE(safe) << safe.error().message();
  const platform::AlignedBytes arena =
      *platform::AlignedBytes::allocate(model->program.arena_bytes);
  // As float32 this is a NaN.
  const auto poison = [&] { std::fill_n(arena.data(), arena.size(), std::byte{0xff}); };
  runtime::Instance instance = *runtime::Instance::create(model, arena);
  const Tensors inputs = random_inputs(graph);

  poison();
  for (std::size_t k = 0; k < inputs.size(); ++k)
    std::ranges::copy(inputs[k], instance.input(k).data());
  ASSERT_TRUE(instance.run());
  for (std::size_t k = 0; k < expected.size(); ++k) {
    EXPECT_TRUE(agree(model->outputs[k].type, instance.output(k), expected[k])) << "output " << k;
  }
  for (std::size_t k = 0; model->program.keeps_inputs && k < inputs.size(); ++k) {
    EXPECT_TRUE(agree(DType::int8, instance.input(k), inputs[k])) << "kept input " << k;
  }

  poison();
  const Tensors outputs = run_on_own_buffers(instance, inputs);
  EXPECT_TRUE(inputs == random_inputs(graph)) << "the caller's inputs were written";
  for (std::size_t k = 0; k < expected.size(); ++k) {
    EXPECT_TRUE(agree(model->outputs[k].type, outputs[k], expected[k])) << "bound output " << k;
  }
}

}  // namespace plumb::test
