#include "ops/framework/control_flow.h"

#include <utility>
#include <vector>

#include "ops/framework/assignment.h"
#include "ops/framework/registry.h"

namespace plumb::ops {

// Emits the tasks of one node that has bodies or loops.
class ControlFlow {
 public:
  explicit ControlFlow(Lowering& lowering)
      : lowering_(lowering),
        graph_(lowering.graph()),
        lowered_(lowering.lowered_),
        node_(lowering.node()) {}

  Status lower_if() {
    const std::span<const TensorId> arguments = std::span(node_.inputs).subspan(1);
    const std::size_t to_else = emit_jump(Jump::Kind::unless, {node_.inputs[0]});
    PLUMB_TRY_VALUE(after_then, emit_block(node_.bodies[0], arguments));
    land(to_else, position());
    PLUMB_TRY_VALUE(after_else, emit_block(node_.bodies[1], arguments));
    land(after_then, position());
    land(after_else, position());
    return {};
  }

  // The node's outputs hold the carried values all along.
  Status lower_while() {
    const Graph& body = node_.bodies[1];
    for (std::size_t k = 0; k < node_.outputs.size(); ++k) {
      if (body.outputs[k] == body.inputs[k]) {
        lowering_.alias(node_.outputs[k], node_.inputs[k]);
      } else if (lowering_.output(k).bytes() > 0) {
        emit_copy(node_.inputs[k], node_.outputs[k]);
      }
    }
    const std::size_t top = position();
    PLUMB_TRY_VALUE(condition, emit_body(node_.bodies[0], node_.outputs));
    const std::size_t to_end = emit_jump(Jump::Kind::unless, {condition[0]});
    PLUMB_TRY_VALUE(to_top, emit_block(body, node_.outputs));
    land(to_top, top);
    land(to_end, position());
    return {};
  }

  Status repeat(std::int32_t count, const std::function<Status(TensorId)>& emit_tasks) {
    const TensorId zero = lowering_.add_tensor(
        {.type = DType::int32, .data = share(std::vector<std::byte>(sizeof(std::int32_t)))});
    const TensorId counter = lowering_.add_tensor({.type = DType::int32});
    emit_copy(zero, counter);
    const std::size_t top = position();
    PLUMB_TRY(emit_tasks(counter));
    const std::size_t to_top = emit_jump(Jump::Kind::repeat, {counter});
    lowered_.tasks[to_top].jump.count = count;
    land(to_top, top);
    return {};
  }

 private:
  [[nodiscard]] std::size_t position() const { return lowered_.tasks.size(); }

  void emit_copy(TensorId from, TensorId to) {
    lowered_.tasks.push_back(copy_task(graph_, from, to, lowering_.node_index_));
  }

  // Returns its position, for `land`.
  std::size_t emit_jump(Jump::Kind kind, std::vector<TensorId> inputs = {}) {
    Task& task = lowered_.tasks.emplace_back();
    task.family = table::FamilyId::jump;
    task.kernel.name = "jump";
    task.inputs = std::move(inputs);
    task.node = lowering_.node_index_;
    task.jump.kind = kind;
    return position() - 1;
  }

  void land(std::size_t jump, std::size_t target) {
    lowered_.tasks[jump].jump.distance =
        static_cast<std::int32_t>(target) - static_cast<std::int32_t>(jump);
  }

  // Adds a body's tensors to the graph, and lowers its nodes. Returns its results.
  Result<std::vector<TensorId>> emit_body(const Graph& body, std::span<const TensorId> arguments) {
    const auto first = static_cast<TensorId>(graph_.tensors.size());
    const auto renumbered = [first](std::vector<TensorId> ids) {
      for (TensorId& id : ids) id = id == kAbsent ? kAbsent : first + id;
      return ids;
    };
    for (const Tensor& tensor : body.tensors) lowering_.add_tensor(tensor);
    for (std::size_t k = 0; k < body.inputs.size(); ++k) {
      if (body.tensors[body.inputs[k]].is_constant()) continue;
      lowering_.alias(first + body.inputs[k], arguments[k]);
    }
    for (const Node& origin : body.nodes) {
      Node node = origin;
      node.inputs = renumbered(origin.inputs);
      node.outputs = renumbered(origin.outputs);
      node.intermediates = renumbered(origin.intermediates);
      const Status status =
          lower_node(graph_, node, lowering_.node_index_, lowering_.options_, lowered_);
      if (!status) {
        return make_error(status.error().code(), label_of(origin), ": ", status.error().message());
      }
    }
    return renumbered(body.outputs);
  }

  // Emits a body whose results go to the node's outputs, and then a jump, which it returns.
  Result<std::size_t> emit_block(const Graph& body, std::span<const TensorId> arguments) {
    const Block block = {position(), static_cast<TensorId>(graph_.tensors.size())};
    PLUMB_TRY_VALUE(results, emit_body(body, arguments));
    std::vector<Assignment> assignments;
    for (std::size_t k = 0; k < results.size(); ++k) {
      const bool is_invariant = node_.op == Op::while_loop && body.outputs[k] == body.inputs[k];
      if (!is_invariant) assignments.push_back({node_.outputs[k], results[k]});
    }
    std::vector<Assignment> done =
        assign(graph_, lowered_, block, assignments, {}, lowering_.node_index_);
    const std::size_t jump = emit_jump(Jump::Kind::always);
    lowered_.tasks[jump].assignments = std::move(done);
    return jump;
  }

  Lowering& lowering_;
  Graph& graph_;
  Lowered& lowered_;
  const Node& node_;
};

Status lower_if(Lowering& lowering) { return ControlFlow(lowering).lower_if(); }
Status lower_while(Lowering& lowering) { return ControlFlow(lowering).lower_while(); }

Status Lowering::repeat(std::int32_t count, const std::function<Status(TensorId step)>& emit_body) {
  PLUMB_DCHECK(count >= 1);
  return ControlFlow(*this).repeat(count, emit_body);
}

}  // namespace plumb::ops
