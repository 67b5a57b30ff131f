// Recognizes how a model's pictures were normalized, from the quantization of its input.
//
// A converter chooses a tensor's scale and zero point so that the integers just cover the real
// values that it saw in sample pictures. Among those are nearly always a black and a white pixel,
// so the tensor's range is the range of the normalization. A few normalizations, called conventions
// here, cover almost all models, and each has a range of its own.
#pragma once

#include <optional>
#include <string>

#include "formats/tflite/metadata.h"
#include "tasks/inputs/input_value.h"

namespace plumb::tasks {

// The real values that pixels from 0 to 255 become, over all channels.
RealRange real_range(const formats::Normalization& normalization);

// The convention that explains the range of `quantized`, if exactly one does.
std::optional<formats::Normalization> recognize_convention(const TensorInfo& quantized,
                                                           int channels);

// A line for each usual convention of pictures with that many channels, with the flags that give
// it. Each starts with a newline.
std::string list_conventions(int channels);

}  // namespace plumb::tasks
