// _native.Described: a compiled model with what its file says about it, which is what tasks need.
#pragma once

#include <string>

#include "file.h"
#include "program.h"
#include "tasks/comparison/version.h"
#include "tasks/inputs/preprocessing.h"
#include "tasks/predictions/output_reading.h"

namespace plumb::python {

class Described {
 public:
  // `program` was compiled from the file with the options.
  Described(const File& file, nb::handle options, const BoundProgram& program);

  // It borrows from this.
  [[nodiscard]] tasks::Version as_version(const std::string& name) const;

  // The fields of a plumb.Metadata, or None.
  [[nodiscard]] nb::object metadata() const;

 private:
  File file_;
  ModelOptions options_;
  runtime::SharedModel model_;
};

// Both from a plumb._settings.TaskSettings.
tasks::Preprocessing preprocessing_from(nb::handle settings);
tasks::ReadingOptions reading_from(nb::handle settings);

void bind_described(nb::module_& module);

}  // namespace plumb::python
