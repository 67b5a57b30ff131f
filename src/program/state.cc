#include "program/state.h"

#include <algorithm>

namespace plumb::inline program {
namespace {

// Calls visit(offset in the state, offset in the value, bytes) for each adjacent part of a
// variable.
template <class Visit>
void for_each_part(const VariablePlace& variable, const std::byte* state, const Visit& visit) {
  if (!variable.ring) return visit(variable.offset, 0, variable.bytes);
  // The value is the end of the window that the last run saw.
  const StateRing& ring = *variable.ring;
  const std::int32_t ring_bytes = ring.ring_rows() * ring.row_bytes;
  const std::int32_t frame = load<RingCursor>(state + ring.cursor_offset).frame;
  const std::int32_t end = (frame + 1) * ring.frame_rows * ring.row_bytes;
  const std::int32_t wrapped = std::max(variable.bytes - end, 0);
  visit(ring.rows_offset + ring_bytes - wrapped, 0, wrapped);
  visit(ring.rows_offset + end - (variable.bytes - wrapped), wrapped, variable.bytes - wrapped);
}

void set_value(const VariablePlace& variable, const std::byte* value, std::byte* state) {
  if (const auto& ring = variable.ring) store(state + ring->cursor_offset, 0, ring->cursor_at(0));
  for_each_part(variable, state, [&](std::int32_t place, std::int32_t first, std::int32_t bytes) {
    std::copy_n(value + first, bytes, state + place);
  });
}

}  // namespace

std::size_t saved_state_bytes(const Program& program) {
  std::size_t bytes = 0;
  for (const VariablePlace& variable : program.variables) bytes += variable.bytes;
  return bytes;
}

void reset_state(const Program& program, std::byte* state) {
  std::fill_n(state, program.state_bytes, std::byte{0});
  for (const VariablePlace& variable : program.variables) {
    set_value(variable, variable.initial.bytes.data(), state);
  }
}

void save_state(const Program& program, const std::byte* state, std::byte* saved) {
  for (const VariablePlace& variable : program.variables) {
    for_each_part(variable, state, [&](std::int32_t place, std::int32_t first, std::int32_t bytes) {
      std::copy_n(state + place, bytes, saved + first);
    });
    saved += variable.bytes;
  }
}

void restore_state(const Program& program, const std::byte* saved, std::byte* state) {
  for (const VariablePlace& variable : program.variables) {
    set_value(variable, saved, state);
    saved += variable.bytes;
  }
}

}  // namespace plumb::inline program
