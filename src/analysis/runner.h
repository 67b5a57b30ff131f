// Compiles a model and runs it, on this machine or on an emulated one, as its target needs.
#pragma once

#include "runtime/runner.h"

namespace plumb::analysis {

Outcome<runtime::SharedModel> compile_shared(formats::ModelFile file, const ModelOptions& options);

// For a graph whose every result is an output. Nothing can share memory then, so a limit on the
// arena and the file's own plan do not apply. Only the module's first signature is compiled.
ModelOptions without_plan_options(ModelOptions options);

// Chooses by the model's target.
Outcome<std::unique_ptr<runtime::Runner>> make_runner(runtime::SharedModel model);

Outcome<std::vector<runtime::Bytes>> run_once(runtime::SharedModel model,
                                              std::span<const runtime::Bytes> inputs);

}  // namespace plumb::analysis
