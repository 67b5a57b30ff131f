// The first step of every command.
#pragma once

#include "cli/arguments.h"
#include "cli/common.h"
#include "runtime/runner.h"
#include "tasks/model/described_model.h"

namespace plumb::cli {

struct OpenModel {
  formats::ModelFile file = {};
  runtime::SharedModel compiled = {};
  SharedBytes bytes = {};  // Kept because a pipe cannot be read again.

  // The result borrows from this.
  [[nodiscard]] tasks::DescribedModel described() const {
    return {bytes, file.graph(), compiled->inputs, compiled->outputs};
  }
};

// Their refusals name the file.
Outcome<formats::ModelFile> read_model_file(const std::string& path);
Outcome<OpenModel> open_model(const Arguments& arguments);

// Puts the model's path before the reasons why it did not compile.
LoadError cannot_run(const std::string& path, const LoadError& reasons);
// The same for another verb.
LoadError cannot(std::string_view verb, const std::string& path, const LoadError& reasons);

}  // namespace plumb::cli
