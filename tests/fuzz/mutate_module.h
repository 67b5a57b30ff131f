// Random changes to a module: to any of its graphs, or by giving it state, a branch, a loop or a
// signature.
#pragma once

#include "ir/module.h"

namespace plumb::fuzz {

// Afterwards the module can be written, but its variables are no longer numbered.
void mutate_module(Module& module, unsigned seed);

}  // namespace plumb::fuzz
