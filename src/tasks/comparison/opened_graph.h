// Runs a model so that the result of each of its layers can be seen, or replaced.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tasks/comparison/version.h"

namespace plumb::tasks {

// A tensor of real numbers that an operator computes from the model's input. The results of
// QUANTIZE and DEQUANTIZE do not count, because only one version has them.
struct LayerResult {
  TensorId id = kAbsent;
  std::int32_t op_index = 0;
  std::string op = {};
  TensorInfo tensor = {};
  std::size_t output = 0;  // Its position among the outputs of the opened graph.
};

class OpenedGraph {
 public:
  // Each of the `cuts` adds an input, which the readers of that result get in its place. The layers
  // are the same whatever the cuts.
  static Outcome<OpenedGraph> create(const Version& version,
                                     std::span<const LayerResult> cuts = {});

  [[nodiscard]] const std::vector<LayerResult>& layers() const { return layers_; }

  // It starts from the initial state.
  Outcome<> run(std::span<const runtime::Bytes> inputs);

  // What a layer computed in the last run.
  [[nodiscard]] std::vector<double> values(std::size_t layer) const;

 private:
  std::vector<LayerResult> layers_;
  std::unique_ptr<runtime::Runner> runner_;
  std::vector<runtime::Bytes> outputs_;
};

}  // namespace plumb::tasks
