// Seeded models with variables, streaming windows, branches and loops.
#pragma once

#include <cstdint>

#include "ir/graph.h"

namespace plumb::test {

// A graph as a file has it, with READ_VARIABLE and ASSIGN_VARIABLE. Every third is float32, and the
// rest int8. Which branch a run takes depends on a counter in the state, and never on rounding.
Graph random_stateful_graph(std::uint32_t seed);

}  // namespace plumb::test
