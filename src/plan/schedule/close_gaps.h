// Moves a task that makes a large result down to its reader, so that the two can chain.
//
// Only consecutive tasks can. But a file may have attention's values computed after the softmax of
// its scores, and the values must then be packed as well:
//
//     scores  scale  softmax  values  pack  sums     becomes
//     values  pack  scores  scale  softmax  sums
#pragma once

#include "plan/workload/workload.h"

namespace plumb::plan {

void close_gaps(Workload& work);

}  // namespace plumb::plan
