// Checks every node, infers every shape and folds constants, in one walk: a shape may need a value
// that needs a shape.
//
// The walk goes into bodies, with the shapes of their arguments. On the way, it runs initializers,
// replaces an IF whose condition is constant with a branch, makes row updates (row_updates.h), and
// unrolls a loop whose shapes change.
#pragma once

#include "ir/module.h"
#include "passes/input_shapes.h"
#include "passes/pipeline.h"

namespace plumb::passes {

// Afterwards each signature has either a refusal, which lists every reason that does not merely
// follow from another, or a graph without dead code. Handles are constants, no VAR_HANDLE or
// CALL_ONCE is left, and Module::variables is filled.
void resolve_module(Module& module, const PassOptions& options);

// What the first signature's graphs are like at the file's own input shapes, as far as they work at
// those.
Originals find_originals(Module module);

}  // namespace plumb::passes
