// Resets, saves and restores the state of a Program.
//
// Saved state is the variables' values, one after another, with no padding. It is therefore the
// same for every target and plan, whatever rings these keep the values in.
#pragma once

#include <cstddef>

#include "program/program.h"

namespace plumb::inline program {

std::size_t saved_state_bytes(const Program& program);

// In these, `state` has Program::state_bytes, and `saved` has saved_state_bytes().
void reset_state(const Program& program, std::byte* state);
void save_state(const Program& program, const std::byte* state, std::byte* saved);
void restore_state(const Program& program, const std::byte* saved, std::byte* state);

}  // namespace plumb::inline program
