// The whole way from a file to a Program.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/tflite/reader.h"
#include "ir/file_plan.h"
#include "plumb/model.h"
#include "program/program.h"

namespace plumb::runtime {

struct CompiledModel {
  Program program = {};
  std::vector<TensorInfo> inputs = {};
  std::vector<TensorInfo> outputs = {};
  // As in ModelOptions.
  std::string device = {};
  bool tune = false;
};

std::vector<TensorInfo> describe_tensors(const Graph& graph, const std::vector<TensorId>& ids);

// platform::read_file, for bytes that a graph's constants will share.
Result<SharedBytes, LoadError> read_file(const std::filesystem::path& path);

// Works for any target, also one that cannot run here. No pass removes or changes a graph output,
// so to see a tensor, make it one.
Result<CompiledModel, LoadError> compile(formats::ModelFile file, ModelOptions options);

// Likewise, once the file's plan has been decoded.
Result<CompiledModel, LoadError> compile_graph(Graph graph,
                                               const std::optional<FilePlan>& file_plan,
                                               ModelOptions options);

}  // namespace plumb::runtime
