#include "plan/foreign/one_walk.h"

#include <utility>

#include "ops/framework/definition.h"

namespace plumb::plan {
namespace {

// ONE goes by the kind of operator, so a SPLIT into one part has a node for its result too.
bool has_result_nodes(const Node& node) {
  const ops::OpDefinition& definition = ops::definition_of(node.op);
  return node.outputs.size() != 1 || definition.arity.outputs != 1 ||
         definition.portability.is_custom();
}

class OneWalker {
 public:
  explicit OneWalker(const Graph& graph)
      : graph_(graph),
        producers_(graph.tensors.size(), -1),
        tensor_seen_(graph.tensors.size()),
        operation_seen_(graph.nodes.size()) {
    for (std::int32_t index = 0; index < std::ssize(graph.nodes); ++index) {
      for (const TensorId id : graph.nodes[index].outputs) producers_[id] = index;
    }
  }

  std::vector<OneNode> walk() && {
    for (auto output = graph_.outputs.rbegin(); output != graph_.outputs.rend(); ++output) {
      enter(*output);
      while (!path_.empty()) advance();
      nodes_.push_back({OneNode::Kind::output, *output});
    }
    return std::move(nodes_);
  }

 private:
  // An operator on the way down. The path is explicit, since a graph can be deeper than the stack.
  struct Visit {
    TensorId wanted;
    std::size_t next_operand = 0;
  };

  void enter(TensorId id) {
    if (id == kAbsent) return nodes_.push_back({OneNode::Kind::placeholder});
    if (tensor_seen_[id]) return;
    tensor_seen_[id] = true;

    const Tensor& tensor = graph_.tensors[id];
    const std::int32_t producer = producers_[id];
    if (tensor.is_constant()) {
      nodes_.push_back({OneNode::Kind::constant, id, -1, std::ssize(tensor.data.bytes)});
    } else if (producer < 0) {
      nodes_.push_back({OneNode::Kind::input, id});
    } else if (operation_seen_[producer]) {
      nodes_.push_back({OneNode::Kind::result, id, producer});
    } else {
      operation_seen_[producer] = true;
      path_.push_back({id});
    }
  }

  void advance() {
    Visit& visit = path_.back();
    const TensorId wanted = visit.wanted;
    const std::int32_t index = producers_[wanted];
    const Node& node = graph_.nodes[index];
    if (visit.next_operand < node.inputs.size()) return enter(node.inputs[visit.next_operand++]);

    path_.pop_back();
    add_implied_operand(node);
    nodes_.push_back({OneNode::Kind::operation, has_result_nodes(node) ? kAbsent : wanted, index});
    if (has_result_nodes(node)) nodes_.push_back({OneNode::Kind::result, wanted, index});
  }

  // ONE's importer supplies a bias or a new shape that the file leaves off the end.
  void add_implied_operand(const Node& node) {
    const std::optional<ops::WeightRoles>& weights = ops::definition_of(node.op).roles.weights;
    if (weights && node.inputs.size() == weights->bias) enter(kAbsent);
    if (node.op == Op::reshape && node.inputs.size() == 1) {
      const std::span shape = node.options_as<ReshapeOptions>().shape;
      nodes_.push_back({OneNode::Kind::constant, kAbsent, -1, std::ssize(std::as_bytes(shape))});
    }
  }

  const Graph& graph_;
  std::vector<std::int32_t> producers_;
  std::vector<bool> tensor_seen_;
  std::vector<bool> operation_seen_;
  std::vector<Visit> path_;
  std::vector<OneNode> nodes_;
};

}  // namespace

std::vector<OneNode> walk_as_one_does(const Graph& graph) { return OneWalker(graph).walk(); }

}  // namespace plumb::plan
