#include "runtime/compile.h"

#include <algorithm>
#include <utility>

#include "core/float_mode.h"
#include "core/target.h"
#include "ops/custom/custom.h"
#include "passes/pipeline.h"
#include "plan/foreign/decode_plan.h"
#include "plan/planner.h"
#include "runtime/backends.h"

namespace plumb::runtime {
namespace {

Status check_options(const ModelOptions& options) {
  if (options.threads < 1 || options.threads > kMaxThreads) {
    return invalid("the thread count is ", options.threads, ", but must be from 1 to ",
                   kMaxThreads);
  }
  if (std::ranges::count(kTargets, options.target) == 0) {
    return invalid("there is no target numbered ", static_cast<int>(options.target));
  }
  if (options.prefer != Preference::speed && options.prefer != Preference::memory) {
    return invalid("there is no preference numbered ", static_cast<int>(options.prefer));
  }
  if (options.plan != PlanSource::fresh && options.plan != PlanSource::file) {
    return invalid("there is no plan source numbered ", static_cast<int>(options.plan));
  }
  if (options.target != Target::opencl && (!options.device.empty() || options.tune)) {
    return invalid("only the target opencl has a device to choose or tune, not ", options.target);
  }
  return {};
}

}  // namespace

std::vector<TensorInfo> describe_tensors(const Graph& graph, const std::vector<TensorId>& ids) {
  std::vector<TensorInfo> infos;
  for (const TensorId id : ids) {
    const Tensor& tensor = graph.tensors[id];
    infos.push_back({tensor.name, tensor.type, tensor.shape, tensor.bytes(), tensor.quant.scale(),
                     tensor.quant.zero_point()});
  }
  return infos;
}

Result<CompiledModel, LoadError> compile(formats::ModelFile file, ModelOptions options) {
  PLUMB_TRY(ops::bind_custom_operators(file.module, options.custom_operators));
  std::optional<FilePlan> file_plan;
  if (file.plan) file_plan = plan::decode_plan(*file.plan, file.graph());
  return compile_graph(std::move(file.graph()), file_plan, std::move(options));
}

Result<CompiledModel, LoadError> compile_graph(Graph graph,
                                               const std::optional<FilePlan>& file_plan,
                                               ModelOptions options) {
  const DefaultFloatMode float_mode;
  PLUMB_TRY(check_options(options));
  options.target = resolve(options.target);
  PLUMB_TRY_VALUE(backend, find_backend(options.target));
  PLUMB_TRY(passes::run_passes(graph, passes::pass_options(options)));
  Module module = {{{.graph = graph}}};
  PLUMB_TRY_VALUE(program, plan::make_program(module, file_plan, options));
  if (module.signatures[0].refusal) return *module.signatures[0].refusal;
  if (backend != nullptr) backend->place_layers(program, options.device);
  return CompiledModel{std::move(program), describe_tensors(graph, graph.inputs),
                       describe_tensors(graph, graph.outputs), options.device, options.tune};
}

}  // namespace plumb::runtime
