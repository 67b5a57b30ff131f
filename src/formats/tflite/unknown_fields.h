// Finds what a file holds beyond our schema.
//
// A FlatBuffers table numbers its fields, and a field's number is its slot. The formats grow by
// adding slots at the end of a table, which the generated accessors would skip without a word.
#pragma once

#include <cstddef>
#include <optional>

#include "formats/tflite/verified_file.h"
#include "plumb/result.h"

namespace plumb::formats {

// The first slot from `first` on in which a verified table stores a value.
std::optional<std::size_t> first_stored_slot(const void* table, std::size_t first);

// The first slot that a table stores and our schema lacks.
template <class Table>
std::optional<std::size_t> unknown_slot(const Table& table) {
  return first_stored_slot(&table, Table::MiniReflectTypeTable()->num_elems);
}

// Fails if the writer would lose a field of the file. Operators' options and quantization are not
// its concern: they decide results, so the reader already refuses what it does not know of them.
Status check_nothing_is_lost(const VerifiedFile& file);

}  // namespace plumb::formats
