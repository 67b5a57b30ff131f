#include "support/stateful_runs.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>

#include "passes/lone_node.h"
#include "program/checker.h"
#include "program/state.h"
#include "runtime/instance.h"

namespace plumb::test {
namespace {

// Enough for most rings to wrap, and for each count of iterations with each branch.
constexpr int kRuns = 7;

using Values = std::vector<SharedBytes>;

// Follows the nodes as they are written, with no pass and no plan.
class NodeByNode {
 public:
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the bodies nest.
  Values run(const Graph& graph, const Values& inputs) {
    std::vector<Tensor> tensors = graph.tensors;
    for (std::size_t k = 0; k < inputs.size(); ++k) tensors[graph.inputs[k]].data = inputs[k];
    for (const Node& node : graph.nodes) {
      const Values results = results_of(node, tensors);
      for (std::size_t k = 0; k < results.size(); ++k) tensors[node.outputs[k]].data = results[k];
    }
    return values_of(graph.outputs, tensors);
  }

 private:
  static Values values_of(std::span<const TensorId> ids, const std::vector<Tensor>& tensors) {
    Values values;
    for (const TensorId id : ids) values.push_back(tensors[id].data);
    return values;
  }

  static bool is_true(const SharedBytes& value) { return value.bytes[0] != std::byte{0}; }

  // NOLINTNEXTLINE(misc-no-recursion): see `run`.
  Values results_of(const Node& node, std::vector<Tensor>& tensors) {
    Values inputs = values_of(node.inputs, tensors);
    switch (node.op) {
      case Op::var_handle:
        tensors[node.outputs[0]].name = node.options_as<VarHandleOptions>().shared_name;
        return {};
      case Op::read_variable: {
        const Tensor& result = tensors[node.outputs[0]];
        const Bytes zeros(result.bytes(), static_cast<std::byte>(result.quant.zero_point()));
        return {variables_.try_emplace(tensors[node.inputs[0]].name, share(zeros)).first->second};
      }
      case Op::assign_variable:
        variables_[tensors[node.inputs[0]].name] = inputs[1];
        return {};
      case Op::if_else:
        return run(node.bodies[is_true(inputs[0]) ? 0 : 1], {inputs.begin() + 1, inputs.end()});
      case Op::while_loop:
        while (is_true(run(node.bodies[0], inputs)[0])) inputs = run(node.bodies[1], inputs);
        return inputs;
      default:
        return *passes::LoneNode::lower(tensors, node, Target::reference)->run();
    }
  }

  std::map<std::string, SharedBytes> variables_;
};

// The arena is poisoned first, since it must hold nothing from the run before.
void expect_run(runtime::Instance& instance, Buffer arena, const ExpectedRun& run) {
  std::fill_n(arena.data(), arena.size(), std::byte{0xff});
  std::ranges::copy(run.input, instance.input(0).data());
  ASSERT_TRUE(instance.run());
  for (std::size_t k = 0; k < run.outputs.size(); ++k) {
    EXPECT_TRUE(agree(instance.model().outputs[k].type, instance.output(k), run.outputs[k]))
        << "output " << k;
  }
}

}  // namespace

std::vector<ExpectedRun> expected_runs(const Graph& graph) {
  NodeByNode reference;
  const Tensor& tensor = graph.tensors[graph.inputs[0]];
  std::vector<ExpectedRun> runs;
  for (std::uint32_t seed = 0; seed < kRuns; ++seed) {
    GraphBuilder values(tensor.type, seed);
    const SharedBytes input = values.tensor(values.constant(tensor.shape)).data;
    ExpectedRun& run = runs.emplace_back(ExpectedRun{{input.bytes.begin(), input.bytes.end()}});
    for (const SharedBytes& output : reference.run(graph, {input})) {
      run.outputs.emplace_back(output.bytes.begin(), output.bytes.end());
    }
  }
  return runs;
}

void expect_runs(const SharedModel& model, const std::vector<ExpectedRun>& runs) {
  const Status safe = check_program(model->program);
  ASSERT_TRUE(safe) << safe.error().message();
  const platform::AlignedBytes arena =
      *platform::AlignedBytes::allocate(model->program.arena_bytes);
  runtime::Instance instance = *runtime::Instance::create(model, arena);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    SCOPED_TRACE(testing::Message() << "run " << index);
    expect_run(instance, arena, runs[index]);
    if (index != runs.size() / 2) continue;
    Bytes saved(saved_state_bytes(model->program));
    ASSERT_TRUE(instance.save_state(saved));
    instance = *runtime::Instance::create(model, arena);
    ASSERT_TRUE(instance.restore_state(saved));
  }
  SCOPED_TRACE("after a reset");
  instance.reset();
  expect_run(instance, arena, runs[0]);
}

}  // namespace plumb::test
