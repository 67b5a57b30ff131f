// Lets one function both read and write a table of options, so that the two cannot disagree.
//
// A link function names each field of the stored table once, beside its place in our options:
//
//     void link_gather(FieldLink& link, schema::GatherOptionsT& stored, GatherOptions& options) {
//       link.value(stored.axis, options.axis);
//       link.value(stored.batch_dims, options.batch_dims);
//     }
//
// The FieldLink that it is given decides which way the values go. The types that end in T are the
// plain structs that flatc makes of the schema's tables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/error.h"
#include "formats/tflite/codecs.h"
#include "formats/tflite/unknown_fields.h"

namespace plumb::formats {

class FieldLink {
 public:
  // Reads into `node`. Without a table TFLite takes every field as zero, whatever its default.
  static FieldLink reading(Node& node, bool has_table) { return {node, nullptr, !has_table}; }
  static FieldLink writing(Node& node, const Graph& graph) { return {node, &graph, false}; }

  // A field that both sides spell alike.
  template <class T>
  void value(T& stored, T& ours) const {
    if (is_reading()) {
      ours = reads_zeros_ ? T{} : stored;
    } else {
      stored = ours;
    }
  }

  void size(std::int32_t& stored_height, std::int32_t& stored_width, Size2D& ours) const {
    value(stored_height, ours.height);
    value(stored_width, ours.width);
  }

  void padding(schema::PaddingMode& stored, Padding& ours);
  // To Node::activation.
  void activation(schema::Fused& stored);
  // The same field, where it is the function of a recurrent cell.
  void nonlinearity(schema::Fused& stored, Nonlinearity& ours);
  // float32 is the field's default, and so says nothing.
  void type(schema::Type& stored, std::optional<DType>& ours);
  // An enumeration of two values, 0 and 1.
  void mode(std::int8_t& stored, bool& ours);

  // A field that only repeats what the tensors say, and that converters often leave stale. It is
  // written from the tensors, and never read.
  template <class T>
  void derived(T& stored, T (*derive)(const Graph&, const Node&)) const {
    if (!is_reading()) stored = derive(*graph_, node_);
  }

  // For a field whose other values Plumb cannot honour. `problem` is as in Node::unsupported.
  void refuse_if(bool condition, std::string problem) {
    if (condition) problem_ = std::move(problem);
  }

  void require_version(std::int32_t version) { written_.min_version = version; }

  [[nodiscard]] const std::string& problem() const { return problem_; }
  // What the writer must know besides the table.
  [[nodiscard]] const WrittenOptions& written() const { return written_; }

 private:
  FieldLink(Node& node, const Graph* graph, bool reads_zeros)
      : node_(node), graph_(graph), reads_zeros_(reads_zeros) {}

  [[nodiscard]] bool is_reading() const { return graph_ == nullptr; }

  Node& node_;
  const Graph* graph_;
  bool reads_zeros_;
  std::string problem_;
  WrittenOptions written_;
};

template <class Stored, class Ours>
using LinkFunction = void(FieldLink&, Stored&, Ours&);

template <class Stored, class Ours>
void read_linked(LinkFunction<Stored, Ours>* link_fields, const void* given, Node& node) {
  const auto* table = static_cast<const typename Stored::TableType*>(given);
  FieldLink link = FieldLink::reading(node, table != nullptr);
  Stored stored;
  if (table != nullptr) {
    table->UnPackTo(&stored);
    if (const auto slot = unknown_slot(*table)) {
      link.refuse_if(true,
                     "has an option that Plumb does not know, in slot " + std::to_string(*slot));
    }
  }
  link_fields(link, stored, node.options.emplace<Ours>());
  node.unsupported = link.problem();
}

// `node` is a copy, since a link function takes both sides as changeable.
template <class Stored, class Ours>
Result<WrittenOptions> write_linked(LinkFunction<Stored, Ours>* link_fields,
                                    flatbuffers::FlatBufferBuilder& builder, const Graph& graph,
                                    Node node) {
  FieldLink link = FieldLink::writing(node, graph);
  Stored stored;
  link_fields(link, stored, node.edit_options<Ours>());
  if (!link.problem().empty()) {
    return unsupported("a file cannot hold this ", name_of(node.op), ", which ", link.problem());
  }
  WrittenOptions written = link.written();
  written.table = Stored::TableType::Pack(builder, &stored).Union();
  return written;
}

}  // namespace plumb::formats
