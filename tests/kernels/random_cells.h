// Checks the kernels of recurrent layers. They have state and several outputs, and their nodes are
// loops, so they are called directly and not through OneNode.
#pragma once

#include "kernels/table/families.h"

namespace plumb::test {

// Compares a tuned kernel with its family's reference on seeded random calls, both with its new
// state apart from the old and in its place. Returns false for any other family.
bool check_on_random_cells(table::FamilyId family, const Kernel& kernel);

}  // namespace plumb::test
