// Lowers a slice of a fixed size whose place in its input comes from data.
#pragma once

#include "ops/movement/subscripts.h"

namespace plumb::ops {

void emit_dynamic_slice(Lowering& lowering, const Slicing& slicing);

}  // namespace plumb::ops
