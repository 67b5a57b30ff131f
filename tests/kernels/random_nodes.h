// Seeded random nodes, for testing the rows of the kernel table.
#pragma once

#include <optional>

#include "kernels/one_node.h"
#include "kernels/table/families.h"

namespace plumb::test {

// A node that is likely to be lowered to this family. Nothing for a family whose only rows are
// the reference's, or the convolutions', which have generators of their own.
std::optional<OneNode> random_node(table::FamilyId family, Random& random);

}  // namespace plumb::test
