// One input of a model, ready to run.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/values.h"
#include "text/text.h"

namespace plumb::tasks {

struct Picture;
class Recording;

// What a person would see or hear in an input's file. An array has neither.
struct Original {
  std::shared_ptr<const Picture> picture = {};  // Upright, and at its own size.
  std::shared_ptr<const Recording> recording = {};
};

struct InputValue {
  runtime::Bytes bytes = {};            // Of a recording, its first window.
  std::vector<std::string> steps = {};  // What was done to the file's contents, for people.
  Original original = {};
};

// Whether real numbers have a meaning in this tensor: it is float, or quantized with a scale.
bool takes_reals(const TensorInfo& tensor);

struct RealRange {
  double min = 0;
  double max = 0;
};

// The real values that a quantized tensor can hold.
RealRange real_range(const TensorInfo& tensor);

// Stores `reals`, none of them NaN in a quantized tensor, as QUANTIZE would. Returns how many
// lay beyond the range of a quantized tensor and were clamped.
std::size_t store_reals(std::span<const float> reals, const TensorInfo& tensor,
                        runtime::Bytes& bytes);

// As in "quantized with scale 0.5 and zero point 3".
std::string describe_quantizing(const TensorInfo& tensor, bool clamped);

}  // namespace plumb::tasks
