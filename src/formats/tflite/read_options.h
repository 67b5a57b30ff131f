// Reads a builtin operator's options.
#pragma once

#include "formats/tflite/schema_generated.h"
#include "ir/graph.h"

namespace plumb::formats {

// Fills in `node.options` for `node.op`, and `node.unsupported` if one cannot be honoured.
void read_options(const schema::Operator& stored, Node& node);

// Whether a layer says that its bias, and so its accumulator, is int32.
bool declares_narrow_bias(const schema::Operator& stored);

}  // namespace plumb::formats
