// One of the two models of a comparison.
#pragma once

#include <cstddef>
#include <string>

#include "formats/tflite/reader.h"
#include "runtime/runner.h"
#include "tasks/model/described_model.h"

namespace plumb::tasks {

// It borrows the file.
struct Version {
  std::string name;  // For messages.
  // Both with the chosen signature first.
  const formats::ModelFile& file;
  ModelOptions options;
  runtime::SharedModel compiled;
  DescribedModel described;
  std::size_t file_bytes = described.file.bytes.size();
};

}  // namespace plumb::tasks
