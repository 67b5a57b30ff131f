// Operators whose shapes and results come from a user's functions.
#pragma once

#include <span>

#include "ir/module.h"
#include "plumb/custom_operator.h"

namespace plumb::ops {

// Turns each CUSTOM operator that has one of these names into Op::custom, also one that Plumb has
// itself. The module, whose shapes are still the file's, gets copies of the operators that it uses.
Status bind_custom_operators(Module& module, std::span<const CustomOperator> operators);

}  // namespace plumb::ops
