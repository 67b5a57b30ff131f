#include "formats/tflite/unknown_fields.h"

#include <algorithm>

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

// Only recurrent layers have a use for either list, so the graph has no place for them.
Status check_recurrent_fields(const schema::Subgraph& subgraph) {
  for (std::uint32_t index = 0; index < length_of(subgraph.operators()); ++index) {
    const schema::Operator& stored = *subgraph.operators()->Get(index);
    const bool mutates = std::ranges::any_of(values_of(stored.mutating_inputs()),
                                             [](std::uint8_t flag) { return flag != 0; });
    if (mutates || length_of(stored.intermediates()) != 0) {
      return unsupported("operator ", index, " lists ",
                         mutates ? "inputs that it changes" : "intermediate tensors",
                         ", and the new file would lose them");
    }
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
  PLUMB_TRY(check_slots(file.subgraph(), "the graph"));
  PLUMB_TRY(check_each("tensor", file.subgraph().tensors()));
  PLUMB_TRY(check_each("operator", file.subgraph().operators()));
  return check_recurrent_fields(file.subgraph());
}

}  // namespace plumb::formats
