// The options of the custom operators, which are outside the schema.
#pragma once

#include <cstddef>
#include <span>

#include "formats/tflite/codecs.h"
#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

// Each operator has a pair of functions, for its row in codecs.cc. Both work on Node::options.

// CIRCULAR_BUFFER.
Status decode_circular_buffer(std::span<const std::byte> bytes, Node& node);
WrittenOptions encode_circular_buffer(const Node& node);

// Convolution2DTransposeBias.
Status decode_transpose_bias(std::span<const std::byte> bytes, Node& node);
WrittenOptions encode_transpose_bias(const Node& node);

// MaxPoolingWithArgmax2D and MaxUnpooling2D.
Status decode_pool(std::span<const std::byte> bytes, Node& node);
WrittenOptions encode_pool(const Node& node);

// TFLite_Detection_PostProcess.
Status decode_detection(std::span<const std::byte> bytes, Node& node);
WrittenOptions encode_detection(const Node& node);

}  // namespace plumb::formats
