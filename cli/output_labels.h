// The labels that a command uses for an output.
#pragma once

#include <cstddef>

#include "cli/arguments.h"
#include "tasks/classes/labels.h"
#include "tasks/classes/ranking.h"

namespace plumb::cli {

// Those of --labels or, unless --no-labels is given, any that are packed in the model.
inline Outcome<tasks::Labels> output_labels(const Arguments& arguments,
                                            const tasks::DescribedModel& model,
                                            std::size_t output) {
  const std::size_t classes = tasks::class_count(model.outputs[output]);
  if (!arguments.labels.empty()) return tasks::read_labels(arguments.labels, classes);
  if (arguments.no_labels) return tasks::Labels{};
  return tasks::read_packed_labels(model, output, classes);
}

}  // namespace plumb::cli
