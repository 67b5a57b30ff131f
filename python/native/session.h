// _native.Session, which has state of its own, and _native.Binding, which runs it on fixed arrays.
#pragma once

#include "boundary.h"

namespace plumb::python {

void bind_session(nb::module_& module);

}  // namespace plumb::python
