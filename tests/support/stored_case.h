// The cases that tests/goldens stores: tiny models, inputs, and TensorFlow Lite's outputs.
#pragma once

#include <string>
#include <vector>

#include "plumb/types.h"

namespace plumb::test {

struct StoredOutput {
  Shape shape;
  std::string bytes;
};

struct StoredCase {
  std::string name;
  std::string refusal;  // If not empty, words of the error that loading or running must give.
  float tolerance = 0;  // For floats, as a share of max(1, largest magnitude).
  std::string model;
  std::vector<std::string> inputs;
  std::vector<StoredOutput> outputs;  // None also if TFLite has no kernel for the case.
};

// In alphabetical order.
std::vector<std::string> stored_families();

std::vector<StoredCase> read_family(const std::string& family);

}  // namespace plumb::test
