// Recognises the way in which converted loops store one row of their result.
//
// A TensorArray's write, which every Keras RNN that returns sequences has, is converted to
//
//     CONCATENATION(SLICE(array, [0, 0], [i, -1]), row, SLICE(array, [i + 1, 0], [-1, -1]))
//
// The shapes of the two slices change with i, although that of the result does not. So it becomes
//
//     DYNAMIC_UPDATE_SLICE(array, row, GATHER([[0, 0], [1, 0], ...], i))
//
// An update would clamp an i that lies outside the array. The GATHER fails the run instead.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "ir/graph.h"
#include "passes/rewriting.h"

namespace plumb::passes {

// Serves a graph whose nodes are being resolved in order, and stay in their places meanwhile.
class RowUpdates {
 public:
  // The tables that it adds are taken from `bytes_left`.
  RowUpdates(Graph& graph, Rewrites rewrites, std::int64_t& bytes_left);

  // Whether the node is a SLICE that must wait for its CONCATENATION, or is that CONCATENATION.
  [[nodiscard]] bool is_waiting(const Node& node) const { return slices_.contains(&node); }
  [[nodiscard]] bool ends_candidate(const Node& node) const { return joins_.contains(&node); }

  // The nodes to resolve in place of such a CONCATENATION and its slices: an update if they make
  // one, and else the three as they are. All else that they read has been resolved.
  std::vector<Node> nodes_for(const Node& join);

 private:
  Graph& graph_;
  Rewrites rewrites_;
  std::int64_t& bytes_left_;
  Dataflow flow_;
  std::set<const Node*> slices_;
  std::set<const Node*> joins_;
};

}  // namespace plumb::passes
