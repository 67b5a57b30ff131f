// One operator with its data, and ways to run its kernels that the planner and threads may use.
#pragma once

#include <string>
#include <vector>

#include "conv/support/random.h"
#include "ir/graph.h"
#include "ops/framework/task.h"

namespace plumb::test {

using Bytes = std::vector<std::byte>;
using conv_test::Random;

// The bytes are equal or, with a tolerance, floats that are that near, as a share of max(1,
// magnitude).
void expect_near(const Bytes& got, const Bytes& expected, float tolerance);

// The target that offers no more than the kernel needs, so that no better row takes its place.
Target target_of(const Kernel& kernel);

// The tasks that a node became for one target.
struct LoweredNode {
  Graph graph;
  ops::Lowered lowered;
};

// How a task's operands lie. A task that does not allow the way that is asked for runs `apart`.
enum class Operands : std::uint8_t { apart, in_place, in_rings };

class OneNode {
 public:
  explicit OneNode(Op op);

  template <class T>
  T& options() {
    return graph_.nodes[0].edit_options<T>();
  }
  Activation& activation() { return graph_.nodes[0].activation; }
  [[nodiscard]] const Tensor& output() const { return graph_.tensors.back(); }

  void add_input(Tensor tensor, Bytes value, bool is_constant = false);

  // Comes last, and serves for each output. Throws the operator's refusal, if it has one.
  void set_output(const Tensor& tensor);

  [[nodiscard]] LoweredNode lower(Target target) const;

  // Cuts each task's domain into random boxes, and keeps each operand between guard pages.
  [[nodiscard]] Bytes run(const LoweredNode& node, Operands operands, Random& random) const;

  // How far a float result may be from the reference's, as a share of max(1, magnitude).
  float tolerance = 0;

 private:
  Graph graph_;
  std::vector<Bytes> values_;  // By TensorId.
};

}  // namespace plumb::test
