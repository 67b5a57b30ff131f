// Resolves one graph, and by recursion its bodies. resolve.h is the way in.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ir/graph.h"
#include "passes/fold_constants.h"
#include "passes/input_shapes.h"
#include "passes/pipeline.h"
#include "passes/refusal.h"
#include "passes/slice_sizes.h"
#include "passes/variables.h"

namespace plumb::passes {

// A loop whose shapes change is replaced by a copy of its body for each iteration, if constants
// decide how many there are, and they are at most this many.
inline constexpr int kMaxUnrolledIterations = 1024;
// For a whole model: the copies of bodies, and the tables of row updates.
inline constexpr std::int64_t kMaxGraphGrowthBytes = 64 << 20;

// What all the graphs of a module share while they are resolved.
struct Resolution {
  ConstantFolder folder;
  Variables variables;
  Rewrites rewrites = Rewrites::all;
  std::int64_t growth_bytes_left = kMaxGraphGrowthBytes;
  // If the inputs have been resized: what is known of the graphs at the file's own shapes.
  const Originals* originals = nullptr;
  std::optional<Batch> batch = {};
  Originals* found_originals = nullptr;  // If not null, it is told the shapes that are inferred.
};

class Resolver {
 public:
  Resolver(Graph& graph, Resolution& resolution, Refusal& refusal);

  // For a graph that is no body, and so has its inputs and outputs checked too.
  void resolve_signature();

 private:
  // What is known of a tensor, from best to worst.
  enum class Trust : std::uint8_t {
    inferred,
    declared,  // A node on the way to it failed, so its shape is only the file's claim.
    missing,   // Nothing may be checked against it: it is unusable, or a constant with no value.
  };

  void resolve_nodes();
  void resolve_node(Node& node);
  Status infer(Node& node);
  Status resolve_variables(const Node& node);
  [[nodiscard]] bool would_fold(const Node& node) const;
  void apply_replacements();

  // These are in resolver_bodies.cc. Each may lower `trust`, which is that of the node's inputs.
  Status resolve_control_flow(Node& node, Trust& trust);
  Status resolve_if(Node& node, Trust& trust);
  Status resolve_while(Node& node, Trust& trust);
  Status infer_with_bodies(const Node& node, const Refusal& of_bodies, Trust& trust);
  void resolve_body(Graph& body, std::span<const TensorId> arguments, Refusal& refusal);
  bool unroll(const Node& loop, std::span<const Graph> bodies);
  std::optional<std::vector<TensorId>> append_iteration(const Node& loop, const Graph& body,
                                                        std::span<const TensorId> carried,
                                                        std::vector<Node>& nodes);
  bool replace(const Node& node, std::span<const TensorId> results, std::vector<Node> nodes);
  bool may_copy(const Graph& body);

  Graph& graph_;
  Resolution& resolution_;
  Refusal& refusal_;
  std::optional<ShapeFollower> follower_;
  SliceSizer slice_sizer_;
  std::vector<Trust> trust_;  // By TensorId.
  // Nodes stay in their places until all are resolved. Then each of these gives way to its list.
  std::map<const Node*, std::vector<Node>> replacements_;
};

}  // namespace plumb::passes
