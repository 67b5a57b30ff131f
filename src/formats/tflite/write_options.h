// Writes a builtin operator's options.
#pragma once

#include <cstdint>

#include "formats/tflite/schema_generated.h"
#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

// The table for `options_tag(node.op)`; null if there is none. It fails for a padding or an
// activation that only Plumb has.
Result<flatbuffers::Offset<void>> write_options(flatbuffers::FlatBufferBuilder& builder,
                                                const Graph& graph, const Node& node);

// Of a depthwise convolution, from its shapes.
std::int32_t depth_multiplier(const Graph& graph, const Node& node);

// Whether the node is an int16 layer with an int32 bias. TFLite assumes int64 unless told.
bool has_narrow_bias(const Graph& graph, const Node& node);

}  // namespace plumb::formats
