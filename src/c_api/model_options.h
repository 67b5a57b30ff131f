// The options of plumb.h as those of the engine.
#pragma once

#include "plumb/model.h"
#include "plumb/plumb.h"

namespace plumb::c_api {

// Null means the defaults.
Result<ModelOptions> options_from_c(const plumb_model_options* theirs);

}  // namespace plumb::c_api
