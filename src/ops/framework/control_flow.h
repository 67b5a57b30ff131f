// Lowers IF and WHILE: the tasks of their bodies go among all others, with jumps between them.
// program/jump.h draws the result.
#pragma once

#include "ops/framework/operator.h"

namespace plumb::ops {

Status lower_if(Lowering& lowering);
Status lower_while(Lowering& lowering);

}  // namespace plumb::ops
