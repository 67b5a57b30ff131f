// Decides what a model's input holds for each value of a pixel.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/values.h"
#include "tasks/inputs/preprocessing.h"
#include "tasks/model/described_model.h"
#include "text/text.h"

namespace plumb::tasks {

inline constexpr int kPixelValues = 256;

struct PixelValues {
  // For each of the picture's channels, the input's element for each value of a pixel.
  std::vector<runtime::Bytes> tables = {};
  std::vector<std::string> steps = {};  // What the tables do and who said so, for people.
  std::optional<formats::Normalization> normalization = {};  // If the tables stand for one.
};

// As in "(pixel - 127.5) / 127.5".
std::string describe_normalization(const formats::Normalization& normalization,
                                   std::string_view value = "pixel");

// The normalization comes from the first of these that states one: `preprocessing`; the model's
// metadata; the quantization of the input, or of a QUANTIZE that reads it. If none does, the
// refusal lists the usual choices. A wrong one gives confident wrong answers, so none is guessed.
Outcome<PixelValues> choose_pixel_values(const DescribedModel& model, std::size_t input,
                                         int channels, const Preprocessing& preprocessing);

}  // namespace plumb::tasks
