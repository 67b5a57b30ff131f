#include "passes/pipeline.h"

#include "core/error.h"
#include "passes/passes.h"
#include "passes/resolve.h"

namespace plumb::passes {
namespace {

// One pass can open the way for an earlier one. Real graphs settle in two rounds; the limit keeps
// the time linear for any graph.
constexpr int kMostRounds = 8;

bool rewrite_once(Graph& graph, Rewrites rewrites) {
  bool changed = false;
  for (Pass* const pass : {restore_dilation, merge_padding, fold_scales, fuse_activations}) {
    if (!pass(graph, rewrites)) continue;
    drop_dead_code(graph);
    changed = true;
  }
  return changed;
}

}  // namespace

Result<void, LoadError> run_passes(Graph& graph, const PassOptions& options) {
  // First, since an operator that nothing needs is no reason to refuse a model.
  drop_dead_code(graph);
  PLUMB_TRY(resolve_graph(graph, options.shapes, options.target));
  drop_dead_code(graph);
  if (options.rewrites == Rewrites::none) return {};
  for (int round = 0; round < kMostRounds; ++round) {
    if (!rewrite_once(graph, options.rewrites)) break;
  }
  if (tabulate_functions(graph, options.rewrites)) drop_dead_code(graph);
  return {};
}

}  // namespace plumb::passes
