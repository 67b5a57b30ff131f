// Runs a graph with variables several times in a row, and compares.
#pragma once

#include <vector>

#include "support/running.h"

namespace plumb::test {

struct ExpectedRun {
  Bytes input;
  Tensors outputs;
};

// For a graph with one input: what its nodes give one by one, on the reference kernels.
std::vector<ExpectedRun> expected_runs(const Graph& graph);

// Checks the plan and every run. Halfway, the state moves to another session, as saved bytes. At
// the end it is reset, and the first run is done again.
void expect_runs(const SharedModel& model, const std::vector<ExpectedRun>& runs);

}  // namespace plumb::test
