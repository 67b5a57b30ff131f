// Writes .tflite and .circle files.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/tflite/format.h"
#include "ir/module.h"
#include "plumb/result.h"

namespace plumb::formats {

struct MetadataEntry {
  std::string name = {};
  std::vector<std::byte> bytes = {};
};

struct WriteOptions {
  Format format = Format::tflite;
  // The file that the module was read from, if any. It supplies the description,
  // metadata, attached files, operator versions, custom options, debug indices and recorded ranges,
  // but never a memory plan. Writing fails if it has a field that would be lost.
  SharedBytes source = {};
  bool keep_open_dimensions = true;          // Whether the source's resizable dimensions stay so.
  std::vector<MetadataEntry> metadata = {};  // Besides the source's.
};

// The graphs that become the file's subgraphs, in order: those of the signatures, and then bodies.
// Signatures that run the same subgraph are written as the first of them.
std::vector<const Graph*> written_graphs(const Module& module);

// The tensors that something refers to, in order. A file holds only these, numbered anew. Each
// tensor that only holds the scales or zero points of blocks is listed as kAbsent.
std::vector<TensorId> written_tensors(const Graph& graph);

// The same module and options give the same bytes. Equal constants are stored once, in whichever
// graphs they are. No signature has a refusal, and no graph has states.
Result<std::vector<std::byte>> write_model(const Module& module, const WriteOptions& options);

}  // namespace plumb::formats
