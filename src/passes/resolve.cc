#include "passes/resolve.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ops/framework/definition.h"
#include "ops/framework/registry.h"
#include "passes/fold_constants.h"
#include "passes/input_shapes.h"
#include "passes/refusal.h"

namespace plumb::passes {
namespace {

// What is known of a tensor, from best to worst.
enum class Trust : std::uint8_t {
  inferred,
  declared,  // A node on the way to it failed, so its shape is only the file's claim.
  missing,   // Nothing may be checked against it: it is unusable, or a constant with no value.
};

class Resolver {
 public:
  // `follower` is given if the inputs have been resized.
  Resolver(Graph& graph, Target target, std::optional<ShapeFollower> follower = {})
      : graph_(graph),
        folder_(graph, target),
        follower_(std::move(follower)),
        trust_(graph.tensors.size(), Trust::inferred) {}

  Result<void, LoadError> resolve() {
    check_inputs();
    for (Node& node : graph_.nodes) resolve_node(node);
    check_outputs();
    if (follower_ && refusal_.result()) follower_->check_batch(refusal_);
    return refusal_.result();
  }

  [[nodiscard]] bool has_inferred(std::size_t id) const { return trust_[id] == Trust::inferred; }

 private:
  void check_inputs() {
    for (std::size_t k = 0; k < graph_.inputs.size(); ++k) {
      const TensorId id = graph_.inputs[k];
      if (const Status usable = check_edge("input ", k, graph_.tensors[id]); !usable) {
        refusal_.add(usable.error());
        trust_[id] = Trust::missing;
      }
    }
  }

  void check_outputs() {
    for (std::size_t k = 0; k < graph_.outputs.size(); ++k) {
      const TensorId id = graph_.outputs[k];
      if (trust_[id] != Trust::inferred) continue;
      const Status usable = check_edge("output ", k, graph_.tensors[id]);
      if (!usable) refusal_.add(usable.error());
    }
  }

  static Status check_edge(const char* role, std::size_t position, const Tensor& tensor) {
    if (!tensor.unsupported.empty()) return unsupported(role, position, " ", tensor.unsupported);
    if (tensor.encoding != Encoding::plain) {
      return unsupported(role, position, " has 4 bits or blocks, which only weights may have");
    }
    if (fits_size_limit(tensor)) return {};
    return unsupported(role, position, " of shape ", tensor.shape,
                       " has a negative dimension or is larger than ", kMaxBytes, " bytes");
  }

  void resolve_node(Node& node) {
    Trust worst = Trust::inferred;
    for (const TensorId id : node.inputs) {
      if (id != kAbsent) worst = std::max(worst, trust_[id]);
    }
    const Status status = worst == Trust::missing ? ops::check_support(graph_, node) : infer(node);
    if (status && worst == Trust::inferred) return;
    // A shape that cannot be trusted makes a sound node look malformed, but never unsupported.
    if (!status && (worst == Trust::inferred || status.error().code() != ErrorCode::invalid)) {
      refusal_.add(node, status.error());
    }
    for (const TensorId id : node.outputs) {
      const Tensor& output = graph_.tensors[id];
      const bool lacks_value = !output.is_constant() && would_fold(node);
      trust_[id] = lacks_value || !fits_size_limit(output) ? Trust::missing : Trust::declared;
    }
  }

  Status infer(Node& node) {
    const Status status = follower_ ? follower_->infer(node) : ops::infer_node(graph_, node);
    trust_.resize(graph_.tensors.size(), Trust::inferred);  // Following adds constants.
    PLUMB_TRY(status);
    return folder_.fold(node);
  }

  [[nodiscard]] bool would_fold(const Node& node) const {
    if (ops::definition_of(node.op).traits.opaque) return false;
    return ops::definition_of(node.op).traits.reads_only_shape ||
           std::ranges::all_of(node.inputs, [&](TensorId id) {
             return id == kAbsent || graph_.tensors[id].is_constant() ||
                    trust_[id] == Trust::missing;
           });
  }

  Graph& graph_;
  ConstantFolder folder_;
  std::optional<ShapeFollower> follower_;
  std::vector<Trust> trust_;
  Refusal refusal_;
};

std::vector<Original> find_originals(const Graph& graph, Target target) {
  Graph resolved = graph;
  Resolver resolver(resolved, target);
  // A model with open dimensions need not work at the sizes that its file has in their place.
  static_cast<void>(resolver.resolve());
  std::vector<Original> originals(graph.tensors.size());
  for (std::size_t id = 0; id < originals.size(); ++id) {
    if (resolver.has_inferred(id)) originals[id].shape = resolved.tensors[id].shape;
    originals[id].is_stored = graph.tensors[id].is_constant();
  }
  return originals;
}

}  // namespace

Result<void, LoadError> resolve_graph(Graph& graph, std::span<const InputShape> shapes,
                                      Target target) {
  if (shapes.empty()) return Resolver(graph, target).resolve();
  std::vector<Original> originals = find_originals(graph, target);
  PLUMB_TRY(set_input_shapes(graph, shapes));
  return Resolver(graph, target, ShapeFollower(graph, std::move(originals))).resolve();
}

}  // namespace plumb::passes
