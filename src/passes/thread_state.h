// The two forms that variables take once a module is resolved: one to run, and one to write.
#pragma once

#include <vector>
#include "ir/module.h"

namespace plumb::passes {

// Turns the variables of a resolved signature into data flow, so that no node has effects.
//
// Graph::states gets the first and the last value of each variable, in the order of the variables.
// READ_VARIABLE and ASSIGN_VARIABLE go. A node with variable tensors reads ordinary ones, and gets
// an output for each. An IF or a WHILE gets the variables that its bodies use as further arguments,
// and gives those that they change as further results.
void thread_state(Graph& graph, const std::vector<Tensor>& variables);

// Puts back what a file needs: a VAR_HANDLE for each handle, and in each signature that uses one, a
// CALL_ONCE that gives every variable its initial value.
void spell_out_variables(Module& module);

}  // namespace plumb::passes
