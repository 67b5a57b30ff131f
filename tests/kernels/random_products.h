// Seeded random nodes for the matrix product's families.
#pragma once

#include "kernels/one_node.h"

namespace plumb::test {

// A FULLY_CONNECTED or a BATCH_MATMUL, in any arithmetic.
OneNode random_product(Random& random);

// An EMBEDDING_LOOKUP or a GATHER of a table that must be unpacked.
OneNode random_lookup(Random& random);

}  // namespace plumb::test
