// The options of the custom operators, which are outside the schema.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

// Each operator has a pair of functions, for its row in codecs.cc. Both work on Node::options.

// Convolution2DTransposeBias.
Status decode_transpose_bias(std::span<const std::byte> bytes, Node& node);
std::vector<std::uint8_t> encode_transpose_bias(const Node& node);

// TFLite_Detection_PostProcess.
Status decode_detection(std::span<const std::byte> bytes, Node& node);
std::vector<std::uint8_t> encode_detection(const Node& node);

}  // namespace plumb::formats
