#include "runtime/runner.h"

#include <utility>

#include "analysis/host_runner.h"
#include "core/target.h"
#include "emulator/emulated_runner.h"

namespace plumb::tools {

Outcome<SharedModel> compile_shared(ModelFile file, const ModelOptions& options) {
  PLUMB_TRY_VALUE(compiled, compile(std::move(file), options));
  return std::make_shared<const CompiledModel>(std::move(compiled));
}

Outcome<std::unique_ptr<Runner>> make_runner(SharedModel model) {
  if (includes(model->program.target, Target::cortex_m4))
    return make_emulated_runner(std::move(model));
  return make_host_runner(std::move(model));
}

Outcome<std::vector<Bytes>> run_once(SharedModel model, std::span<const Bytes> inputs) {
  PLUMB_TRY_VALUE(runner, make_runner(std::move(model)));
  return runner->run(inputs);
}

}  // namespace plumb::tools
