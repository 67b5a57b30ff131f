#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "passes/pipeline.h"
#include "support/running.h"

namespace plumb::test {

using Ops = std::vector<Op>;

// The operators that remain, once the results are shown to be the same and a second run idle.
inline Ops rewritten(const Graph& original, passes::Rewrites rewrites = passes::Rewrites::all) {
  Graph graph = original;
  EXPECT_TRUE(passes::run_passes(graph, {rewrites}));
  EXPECT_EQ(graph.outputs, original.outputs);
  expect_outputs(compiled(graph), original, unplanned_outputs(original));
  Ops ops;
  for (const Node& node : graph.nodes) ops.push_back(node.op);
  const std::size_t tensors = graph.tensors.size();
  EXPECT_TRUE(passes::run_passes(graph, {rewrites}));
  EXPECT_EQ(graph.nodes.size(), ops.size());
  EXPECT_EQ(graph.tensors.size(), tensors);
  return ops;
}

}  // namespace plumb::test
