// Lets the engine call a custom operator that is written in Python.
#pragma once

#include "boundary.h"
#include "plumb/custom_operator.h"

namespace plumb::python {

// `adapter` is a _custom.Adapter, which the result only borrows. Owning it would hide cycles from
// Python's collector, and would need the GIL wherever a model is freed.
//
// The functions are called within `without_gil`, which raises any exception that they leave.
CustomOperator custom_operator_from(nb::handle adapter);

}  // namespace plumb::python
