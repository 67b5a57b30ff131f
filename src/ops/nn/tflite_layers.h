// The weights that Plumb's layers take and TFLite 2.19.1's do not.
#pragma once

#include <string>

#include "ops/framework/operator.h"

namespace plumb::ops {

// The Portability::find_obstacle of every operator with weights.
std::string find_layer_obstacle(const NodeView& view);

}  // namespace plumb::ops
