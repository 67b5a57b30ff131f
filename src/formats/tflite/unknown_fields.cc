#include "formats/tflite/unknown_fields.h"

#include <algorithm>

#include <set>
#include "core/error.h"

namespace plumb::formats {
namespace {

// `owner` are the words that name the table in a message.
template <class Table, class... Words>
Status check_slots(const Table& table, const Words&... owner) {
  const std::optional<std::size_t> slot = unknown_slot(table);
  if (!slot) return {};
  return unsupported(owner..., " has a field that Plumb does not know, in slot ", *slot,
                     ", and the new file would lose it");
}

template <class Table>
Status check_each(const char* kind, const flatbuffers::Vector<flatbuffers::Offset<Table>>* tables) {
  for (std::uint32_t index = 0; index < length_of(tables); ++index) {
    PLUMB_TRY(check_slots(*tables->Get(index), kind, " ", index));
  }
  return {};
}

// The writer marks the inputs that are variable tensors, and no others.
Status check_mutating_inputs(const schema::Subgraph& subgraph) {
  for (std::uint32_t index = 0; index < length_of(subgraph.operators()); ++index) {
    const schema::Operator& stored = *subgraph.operators()->Get(index);
    const auto flags = values_of(stored.mutating_inputs());
    const auto inputs = values_of(stored.inputs());
    for (std::size_t k = 0; k < std::min(flags.size(), inputs.size()); ++k) {
      const auto id = static_cast<std::uint32_t>(inputs[k]);
      if (flags[k] == 0 || id >= length_of(subgraph.tensors())) continue;
      if (subgraph.tensors()->Get(id)->is_variable()) continue;
      return unsupported("operator ", index,
                         " lists inputs that it changes, and the new file would lose them");
    }
  }
  return {};
}

Status check_every_subgraph_runs(const schema::Model& model) {
  std::set<std::int64_t> used = {0};
  for (const schema::Signature* signature : tables_of(model.signatures())) {
    used.insert(signature->subgraph());
  }
  for (const schema::Subgraph* subgraph : *model.subgraphs()) {
    for (const schema::Operator* op : tables_of(subgraph->operators())) {
      if (const auto* options = op->options_as_call_once()) used.insert(options->subgraph());
      for (const auto* options : {op->options_as_if_else(), op->options_as_while_loop()}) {
        if (options != nullptr) used.insert({options->first(), options->second()});
      }
    }
  }
  for (std::uint32_t index = 0; index < model.subgraphs()->size(); ++index) {
    if (used.contains(index)) continue;
    return unsupported("no signature or operator runs subgraph ", index,
                       ", and the new file would lose it");
  }
  return {};
}

}  // namespace

std::optional<std::size_t> first_stored_slot(const void* table, std::size_t first) {
  // Many tables may share one list of slots, so the search is bounded. No real table comes close.
  constexpr std::size_t kMaxSlots = 64;
  const auto& fields = *static_cast<const flatbuffers::Table*>(table);
  const auto list_bytes = flatbuffers::ReadScalar<flatbuffers::voffset_t>(fields.GetVTable());
  for (auto slot = static_cast<flatbuffers::voffset_t>(first);
       flatbuffers::FieldIndexToOffset(slot) < list_bytes; ++slot) {
    if (slot >= kMaxSlots || fields.CheckField(flatbuffers::FieldIndexToOffset(slot))) return slot;
  }
  return std::nullopt;
}

Status check_nothing_is_lost(const VerifiedFile& file) {
  const schema::Model& model = file.model();
  PLUMB_TRY(check_slots(model, "the model"));
  PLUMB_TRY(check_each("operator code", model.operator_codes()));
  PLUMB_TRY(check_each("buffer", model.buffers()));
  PLUMB_TRY(check_each("metadata entry", model.metadata()));
  PLUMB_TRY(check_each("signature", model.signatures()));
  for (const schema::Signature* signature : tables_of(model.signatures())) {
    PLUMB_TRY(check_each("a signature's input", signature->inputs()));
    PLUMB_TRY(check_each("a signature's output", signature->outputs()));
  }
  for (const schema::Subgraph* subgraph : *model.subgraphs()) {
    PLUMB_TRY(check_slots(*subgraph, "the graph"));
    PLUMB_TRY(check_each("tensor", subgraph->tensors()));
    PLUMB_TRY(check_each("operator", subgraph->operators()));
    PLUMB_TRY(check_mutating_inputs(*subgraph));
  }
  return check_every_subgraph_runs(model);
}

}  // namespace plumb::formats
