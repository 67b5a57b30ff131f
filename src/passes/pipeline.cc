#include "passes/pipeline.h"

#include "core/error.h"
#include "passes/input_shapes.h"
#include "passes/passes.h"
#include "passes/resolve.h"

namespace plumb::passes {
namespace {

// One pass can open the way for an earlier one. Real graphs settle in two rounds; the limit keeps
// the time linear for any graph.
constexpr int kMaxRounds = 8;

bool rewrite_once(Graph& graph, Rewrites rewrites) {
  bool changed = false;
  for (Pass* const pass : {restore_dilation, merge_padding, merge_scales, fuse_activations}) {
    if (!pass(graph, rewrites)) continue;
    drop_dead_code(graph);
    changed = true;
  }
  return changed;
}

}  // namespace

PassOptions pass_options(const ModelOptions& options) {
  const Rewrites rewrites = options.plan == PlanSource::file ? Rewrites::none : Rewrites::all;
  return {rewrites, options.target, options.shapes};
}

Result<void, LoadError> run_passes(Graph& graph, const PassOptions& options) {
  // First, since an operator that nothing needs is no reason to refuse a model.
  drop_dead_code(graph);
  PLUMB_TRY(resolve_graph(graph, options.shapes, options.target));
  if (options.rewrites == Rewrites::expressible) freeze_computed_shapes(graph);
  drop_dead_code(graph);
  if (options.rewrites == Rewrites::none) return {};
  for (int round = 0; round < kMaxRounds; ++round) {
    if (!rewrite_once(graph, options.rewrites)) break;
  }
  if (tabulate_functions(graph, options.rewrites)) drop_dead_code(graph);
  return {};
}

Result<void, LoadError> run_passes(Module& module, const PassOptions& options) {
  for (std::size_t k = 0; k < module.signatures.size(); ++k) {
    Signature& signature = module.signatures[k];
    if (signature.refusal) continue;
    PassOptions own = options;
    if (k != options.signature) own.shapes = own.other_shapes[k];
    if (const auto status = run_passes(signature.graph, own); !status) {
      signature.refusal = status.error();
    }
  }
  if (const auto& refusal = module.signatures[options.signature].refusal) return *refusal;
  return {};
}

}  // namespace plumb::passes
