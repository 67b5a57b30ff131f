// What `run` says of an output.
#pragma once

#include "cli/commands/commands.h"
#include "tasks/classes/labels.h"

namespace plumb::cli {

// Its range, mean and first values.
void summarize_values(const TensorInfo& output, const runtime::Bytes& bytes, Reply& reply);

// The best classes of each item of the batch, by --top and --threshold. `labels` may have no names.
void summarize_classes(const TensorInfo& output, const runtime::Bytes& bytes,
                       const tasks::Labels& labels, const Arguments& arguments, Reply& reply);

}  // namespace plumb::cli
