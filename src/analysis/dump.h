// Every operator's result.
#pragma once

#include <span>
#include <vector>

#include "analysis/sequence.h"

namespace plumb::analysis {

struct DumpedTensor {
  TensorId id = kAbsent;  // Its index in the file.
  TensorInfo info = {};
  runtime::Bytes bytes = {};
};

// Runs the model with every result as an output, which keeps the target's kernels but prevents
// fusion. Nothing can share memory then, so the options that concern the plan are ignored.
Outcome<std::vector<DumpedTensor>> dump_tensors(formats::ModelFile file,
                                                const ModelOptions& options,
                                                std::span<const runtime::Bytes> inputs,
                                                const Sequence& sequence = {});

}  // namespace plumb::analysis
