// Chooses the order of a model's operators.
#pragma once

#include "plan/workload.h"

namespace plumb::plan {

// Tries an order that finishes one branch before it begins the next, and keeps it only if the most
// bytes alive at once are then fewer.
void order_for_memory(Workload& work);

}  // namespace plumb::plan
