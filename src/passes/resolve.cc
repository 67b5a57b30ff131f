#include "passes/resolve.h"

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "passes/bodies.h"
#include "passes/passes.h"
#include "passes/resolver.h"

namespace plumb::passes {
namespace {

// Returns the initializers of each signature.
std::vector<std::vector<Graph>> prepare_signatures(Module& module) {
  std::vector<std::vector<Graph>> initializers;
  for (Signature& signature : module.signatures) {
    bypass_unchanged_values(signature.graph);
    bind_handles(signature.graph);
    // Before any check, since an operator that nothing needs is no reason to refuse a model.
    drop_dead_code(signature.graph);
    initializers.push_back(take_initializers(signature.graph));
  }
  return initializers;
}

class ModuleResolver {
 public:
  ModuleResolver(Module& module, Target target, Rewrites rewrites)
      : module_(module),
        initializers_(prepare_signatures(module)),
        resolution_{ConstantFolder(target), Variables(module), rewrites},
        refusals_(module.signatures.size()) {
    for (const Signature& signature : module.signatures) {
      resolution_.folder.add_constants_of(signature.graph);
    }
    run_initializers();
  }

  void resolve(std::size_t index, std::span<const InputShape> shapes) {
    Signature& signature = module_.signatures[index];
    if (signature.refusal) return;
    Graph& graph = signature.graph;
    Refusal& refusal = refusals_[index];
    refusal.add(shapes.empty() ? resolve_in(resolution_, graph) : resolve_resized(graph, shapes));
    if (const auto result = refusal.result(); !result) {
      signature.refusal = result.error();
      return;
    }
    if (resolution_.rewrites == Rewrites::expressible) {
      for_each_graph(graph, freeze_computed_shapes);
    }
    drop_dead_code(graph);
    resolution_.variables.settle(graph);
  }

  [[nodiscard]] Originals originals_of(Graph graph) const {
    Originals originals;
    Resolution trial = resolution_;
    trial.found_originals = &originals;
    // A model with open dimensions need not work at the sizes that its file has in their place.
    resolve_in(trial, graph);
    return originals;
  }

  void store_variables() const { resolution_.variables.store(module_); }

 private:
  static Refusal resolve_in(Resolution& resolution, Graph& graph) {
    Refusal refusal;
    Resolver(graph, resolution, refusal).resolve_signature();
    return refusal;
  }

  // All of them run before any signature, and each once, however many signatures call it.
  void run_initializers() {
    std::map<std::int32_t, Refusal> outcomes;  // By subgraph.
    bool have_all_run = true;
    for (std::size_t index = 0; index < initializers_.size(); ++index) {
      for (Graph& initializer : initializers_[index]) {
        const auto [outcome, is_new] = outcomes.try_emplace(initializer.file_subgraph);
        if (is_new) {
          resolution_.folder.add_constants_of(initializer);
          outcome->second = resolve_in(resolution_, initializer);
        }
        refusals_[index].add(outcome->second);
        have_all_run &= outcome->second.is_empty();
      }
    }
    resolution_.variables.end_initialization(have_all_run);
  }

  Refusal resolve_resized(Graph& graph, std::span<const InputShape> shapes) {
    const Originals originals = originals_of(graph);
    Refusal refusal;
    if (const Status status = set_input_shapes(graph, shapes); !status) {
      refusal.add(status.error());
      return refusal;
    }
    const Graph resized = graph;
    Resolution trial = resolution_;
    trial.originals = &originals;
    trial.batch = find_new_batch(graph, originals.at(graph.file_subgraph));
    refusal = resolve_in(trial, graph);
    // Variables keep their shapes if they can, since then they hold nothing for each item.
    if (!refusal.is_empty() && trial.batch && trial.variables.follow_batch(resized, *trial.batch)) {
      graph = resized;
      trial.folder = resolution_.folder;
      trial.growth_bytes_left = resolution_.growth_bytes_left;
      refusal = resolve_in(trial, graph);
    }
    if (refusal.is_empty()) {
      resolution_ = {trial.folder, std::move(trial.variables), trial.rewrites,
                     trial.growth_bytes_left};
    }
    return refusal;
  }

  Module& module_;
  std::vector<std::vector<Graph>> initializers_;  // By signature, as is the last.
  Resolution resolution_;
  std::vector<Refusal> refusals_;
};

}  // namespace

void resolve_module(Module& module, const PassOptions& options) {
  ModuleResolver resolver(module, options.target, options.rewrites);
  resolver.resolve(0, options.shapes);
  for (std::size_t index = 1; index < module.signatures.size(); ++index) {
    const auto given = options.other_shapes.find(index);
    std::span<const InputShape> shapes;
    if (given != options.other_shapes.end()) shapes = given->second;
    resolver.resolve(index, shapes);
  }
  resolver.store_variables();
}

Originals find_originals(Module module) {
  const ModuleResolver resolver(module, Target::reference, Rewrites::all);
  return resolver.originals_of(module.signatures[0].graph);
}

}  // namespace plumb::passes
