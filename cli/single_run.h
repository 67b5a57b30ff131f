// What `run` does for one set of input files.
#pragma once

#include "cli/commands/commands.h"
#include "cli/open_model.h"
#include "tasks/predictions/predictor.h"

namespace plumb::cli {

// Runs the model on `arguments.inputs`, writes the files that the arguments ask for, and reports.
// A recording shows its progress, if `shows_progress` is set.
Outcome<Reply> run_on_files(const Arguments& arguments, const OpenModel& opened,
                            const tasks::DescribedModel& described, tasks::Predictor& predictor,
                            bool shows_progress);

}  // namespace plumb::cli
