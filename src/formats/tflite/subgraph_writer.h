// Writes one graph of a model as a subgraph.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "formats/tflite/buffer_pool.h"
#include "formats/tflite/source_file.h"
#include "formats/tflite/writer.h"

namespace plumb::formats {

// What all the subgraphs of a file add to, or refer to.
struct FileInProgress {
  const WriteOptions& options;
  const SourceFile& source;
  std::map<const Graph*, std::int32_t> subgraph_indices = {};
  flatbuffers::FlatBufferBuilder builder{};
  BufferPool buffers = {};
  std::vector<flatbuffers::Offset<schema::OperatorCode>> codes = {};
  // By whether the operator is custom, its name and its version.
  std::map<std::tuple<bool, std::string, std::int32_t>, std::uint32_t> code_indices = {};

  template <class T>
  flatbuffers::Offset<flatbuffers::Vector<T>> write_unless_empty(std::span<const T> values) {
    return values.empty() ? 0 : builder.CreateVector(values.data(), values.size());
  }
};

// By TensorId: the tensor's index in the file, or kAbsent.
std::vector<std::int32_t> written_indices(const Graph& graph);

Result<flatbuffers::Offset<schema::Subgraph>> write_subgraph(const Graph& graph,
                                                             FileInProgress& file);

}  // namespace plumb::formats
