// Proves a Program's use of memory safe. It shares no code with the planner.
#pragma once

#include "plumb/result.h"
#include "program/program.h"

namespace plumb::inline program {

// Goes through each entry point without running a kernel, and notes which bytes of which tensor lie
// at each address. Every operand must be aligned and inside its memory. Every call must find what
// it reads and leave it intact, whichever branches ran before it, and in every iteration of a loop.
// The parts of a step must not meet. The outputs, the variables and any inputs to keep must be
// there at the end.
Status check_program(const Program& program);

}  // namespace plumb::inline program
