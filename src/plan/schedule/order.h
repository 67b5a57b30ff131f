// Chooses the order of a model's operators.
//
// The order decides which tensors are alive together. Finding the best one is NP-hard, so this
// tries one candidate, the order that Sethi and Ullman use for the registers of an expression:
// compute first the operand that needs most room beyond what it leaves behind.
#pragma once

#include "plan/workload/workload.h"

namespace plumb::plan {

// Tries an order that finishes one branch before it begins the next, and keeps it only if that
// lowers the peak of the bytes that are alive at once.
void order_for_memory(Workload& work);

}  // namespace plumb::plan
