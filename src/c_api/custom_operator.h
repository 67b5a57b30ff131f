// A custom operator of plumb.h as one of the engine.
#pragma once

#include "plumb/custom_operator.h"
#include "plumb/plumb.h"

namespace plumb::c_api {

Result<CustomOperator> custom_operator_from_c(const plumb_custom_operator& given);

}  // namespace plumb::c_api
