// The options of a model, from Python to C++.
#pragma once

#include "boundary.h"
#include "plumb/model.h"

namespace plumb::python {

// From a _options.Options, whose fields are already checked. It must outlive every use of the
// result, which borrows its custom operators.
ModelOptions options_from(nb::handle given);

}  // namespace plumb::python
