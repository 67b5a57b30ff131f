// Keeps the history of a streaming layer where the layer reads it.
//
// A streaming layer reads a window: the history that a variable holds, joined to the frame that is
// new in this run. The variable then gets the end of the window. Files say that in one of two ways:
//
//     window = concatenate(variable, frame)          variable = the window without its first frame
//     window = concatenate(variable without its first frame, frame)          variable = window
//
// Done as written, that copies the history twice in each run. Here the window itself is put in the
// state, and the layer that computes the frame writes it there. If all readers of the window take
// it row by row, it is a ring (program/state_ring.h), and nothing moves. If one needs it in one
// piece, the history moves down by a frame in each run.
//
// A frame that is longer than the history would make the state much larger than the variable. Such
// a window stays in the arena, and only the frame is computed in its place.
#pragma once

#include <vector>

#include "plan/workload/workload.h"

namespace plumb::plan {

// The order of the tasks is final. `is_shared` says, by VariableId, whether another signature uses
// the variable too, which must then stay as it is.
void find_state_windows(Workload& work, const std::vector<bool>& is_shared);

}  // namespace plumb::plan
