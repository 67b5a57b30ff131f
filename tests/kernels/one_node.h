// One operator with random data, and ways to run its kernel that the planner and threads may use.
#pragma once

#include <string>
#include <vector>

#include "conv/support/random.h"
#include "ir/graph.h"
#include "ops/framework/task.h"

namespace plumb::test {

using Bytes = std::vector<std::byte>;
using conv_test::Random;

class OneNode {
 public:
  explicit OneNode(Op op);

  Options& options() { return graph_.nodes[0].options; }
  [[nodiscard]] const Tensor& output() const { return graph_.tensors.back(); }

  void add_input(Tensor tensor, Bytes value, bool is_constant = false);

  // Comes last. Returns the operator's refusal, or nothing.
  std::string set_output(Tensor tensor);

  [[nodiscard]] ops::Task lower(Target target) const;

  // These cut the domain into random boxes, and keep each operand between guard pages.
  [[nodiscard]] Bytes run(const ops::Task& task, Random& random, bool in_place = false) const;
  [[nodiscard]] Bytes run_through_rings(const ops::Task& task, Random& random) const;

 private:
  Graph graph_;
  std::vector<Bytes> values_;  // By TensorId.
};

}  // namespace plumb::test
