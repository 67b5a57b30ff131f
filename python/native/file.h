// _native.File: a model as its file has it.
#pragma once

#include "boundary.h"
#include "formats/tflite/reader.h"

namespace plumb::python {

struct File {
  SharedBytes content;
  std::uint32_t subgraph;  // The one that `model` holds.
  formats::ModelFile model;
};

std::vector<TensorId> operator_results(const File& file);

void bind_file(nb::module_& module);

}  // namespace plumb::python
