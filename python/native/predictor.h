// _native.Predictor and _native.Prediction.
#pragma once

#include "boundary.h"

namespace plumb::python {

void bind_predictor(nb::module_& module);

}  // namespace plumb::python
