// Reads a file's subgraphs, each with its bodies.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/tflite/sparse_tensor.h"
#include "formats/tflite/verified_file.h"
#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

// Reads a subgraph anew for each use, within limits that hold for all the uses together.
class GraphReader {
 public:
  explicit GraphReader(const VerifiedFile& file) : file_(file), dense_budget_(file) {}

  // With its bodies, at any depth.
  Result<Graph> read(std::uint32_t index);

 private:
  Status read_bodies(Graph& graph);
  [[nodiscard]] Status check_callable(std::uint32_t index) const;
  Status charge(const schema::Subgraph& subgraph);

  const VerifiedFile& file_;
  DenseBudget dense_budget_;
  std::vector<std::uint32_t> callers_;  // The subgraphs that lead to the one being read.
  std::uint64_t operators_ = 0;
  std::uint64_t tensors_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace plumb::formats
