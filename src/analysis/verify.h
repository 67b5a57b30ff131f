// Compares a target with the reference: the file's own operators on the reference kernels.
//
// Float kernels round differently, and a graph can amplify that without limit. So no tolerance on
// a model's outputs tells a fault from rounding, and there are three comparisons:
//
//   1. Each of the file's operators gets the reference's inputs. This finds a wrong kernel.
//   2. So does each node that the passes leave. This finds a wrong pass.
//   3. The whole model runs as it is compiled. An output that has drifted from the reference must
//      have the very bytes that the nodes of 2 give when each feeds the next. This finds a wrong
//      chain or memory plan.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "analysis/compare.h"
#include "analysis/run_nodes.h"
#include "analysis/runner.h"
#include "passes/pipeline.h"
#include "runtime/runner.h"

namespace plumb::analysis {

struct Mismatch {
  TensorId tensor = kAbsent;
  TensorInfo info = {};
  Shape expected_shape = {};
  Op op = Op::foreign;  // Its producer, and that one's position in the file.
  std::int32_t op_index = -1;
  Difference difference = {};  // If the shapes are equal.
};

struct Comparison {
  std::int64_t identical = 0;  // Tensors with the same bytes.
  std::int64_t close = 0;      // Float tensors within the tolerance.
  std::int64_t excused = 0;    // Outputs that differ by amplified rounding alone.
  std::int64_t different = 0;
  std::optional<Mismatch> first = {};  // Of the different ones, in the file's order.
};

struct Verification {
  Comparison layers = {};        // The results of the file's operators.
  Comparison after_passes = {};  // The results of the nodes that the passes leave.
  Comparison fused = {};         // The outputs of the whole model.
  double drift = 0;              // The largest `relative_error` of those outputs.
};

// What is being verified. Tests put faulty parts in its place.
struct Engine {
  std::function<Outcome<>(Graph&, const passes::PassOptions&)> run_passes =
      [](Graph& graph, const passes::PassOptions& options) {
        return passes::run_passes(graph, options);
      };
  Compiler compile = compile_shared;
};

// `model` is `file` compiled with `options`.
Outcome<Verification> verify(const formats::ModelFile& file, const ModelOptions& options,
                             const runtime::SharedModel& model,
                             std::span<const runtime::Bytes> inputs, const Engine& engine = {});

}  // namespace plumb::analysis
