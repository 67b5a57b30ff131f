// Compares a target with the reference kernels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "analysis/compare.h"
#include "runtime/runner.h"

namespace plumb::analysis {

struct Mismatch {
  TensorId tensor = kAbsent;
  TensorInfo info = {};
  Op op = Op::foreign;  // Its producer, and that one's position in the file.
  std::int32_t op_index = 0;
  Difference difference = {};
};

struct Comparison {
  std::int64_t identical = 0;  // Tensors with the same bytes.
  std::int64_t close = 0;      // Float tensors within the tolerance.
  // Tensors that differ after an inexact float was rounded to an integer, for which Plumb makes no
  // promise.
  std::int64_t excused = 0;
  std::int64_t different = 0;
  std::optional<Mismatch> first = {};  // Of the different ones, in the file's order.
};

struct Verification {
  Comparison layers = {};  // Every operator's result, with nothing fused.
  Comparison fused = {};   // The outputs of the model as it is normally compiled.
};

// `model` is `file` compiled with `options`.
Outcome<Verification> verify(const formats::ModelFile& file, const ModelOptions& options,
                             const runtime::SharedModel& model,
                             std::span<const runtime::Bytes> inputs);

}  // namespace plumb::analysis
