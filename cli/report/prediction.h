// What `run` says of the objects, the mask or the sounds that a model found.
#pragma once

#include "cli/commands/commands.h"
#include "tasks/predictions/prediction.h"

namespace plumb::cli {

// A classifier's answer is not here, but with its output; see summary.h.
void report_prediction(const tasks::Prediction& prediction, Reply& reply);

}  // namespace plumb::cli
