// _native.compare.
#pragma once

#include "boundary.h"

namespace plumb::python {

void bind_compare(nb::module_& module);

}  // namespace plumb::python
