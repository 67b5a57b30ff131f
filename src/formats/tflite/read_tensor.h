// Reads one tensor.
#pragma once

#include "formats/tflite/verified_file.h"
#include "ir/graph.h"

namespace plumb::formats {

// A tensor that Plumb cannot use comes back with its name, the reason, and no value.
Result<Tensor> read_tensor(const VerifiedFile& file, const schema::Subgraph& subgraph,
                           const schema::Tensor& stored);

}  // namespace plumb::formats
