// What `inspect` says of a model's metadata.
#pragma once

#include "cli/commands/commands.h"
#include "tasks/model/described_model.h"

namespace plumb::cli {

// For a model that has none, the text stays as it is and the JSON gets null.
void report_metadata(const tasks::DescribedModel& model, Reply& reply);

}  // namespace plumb::cli
