#include "analysis/optimize.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/portability.h"
#include "formats/plans/micro_plan.h"
#include "formats/tflite/reader.h"
#include "formats/tflite/source_repairs.h"
#include "formats/tflite/writer.h"
#include "ops/custom/custom.h"
#include "ops/framework/definition.h"
#include "passes/passes.h"
#include "passes/pipeline.h"
#include "plan/foreign/exported_plan.h"
#include "plan/foreign/one_plan.h"
#include "plan/foreign/one_walk.h"

namespace plumb::analysis {
namespace {

struct ForeignPlanner {
  formats::Format format;
  bool keep_inputs;

  [[nodiscard]] Result<plan::ForeignPlan> plan(Graph graph) const {
    // Outputs live to the end.
    if (keep_inputs) {
      graph.outputs.insert(graph.outputs.end(), graph.inputs.begin(), graph.inputs.end());
    }
    return plan::make_file_plan(graph, format == formats::Format::tflite
                                           ? plan::ForeignRuntime::tflite_micro
                                           : plan::ForeignRuntime::one_interpreter);
  }

  [[nodiscard]] std::optional<std::int64_t> arena_bytes(const Graph& graph) const {
    const Result<plan::ForeignPlan> planned = plan(graph);
    return planned ? std::optional(planned->arena_bytes) : std::nullopt;
  }
};

// Finishes one branch before beginning the next, if that needs a smaller arena.
void reorder_if_smaller(Graph& graph, const ForeignPlanner& planner) {
  Graph depth_first = graph;
  depth_first.nodes.clear();
  for (const plan::OneNode& node : plan::walk_as_one_does(graph)) {
    if (node.kind == plan::OneNode::Kind::operation) {
      depth_first.nodes.push_back(graph.nodes[node.operation]);
    }
  }
  if (planner.arena_bytes(depth_first).value_or(INT64_MAX) <
      planner.arena_bytes(graph).value_or(INT64_MAX)) {
    graph = std::move(depth_first);
  }
}

// Folding SHAPE bakes in every dimension. Other rewrites may depend on any but the batch.
bool depends_on_open_axis(const Graph& before, const Graph& after, int last_open_axis) {
  const auto is_shape = [](const Node& node) {
    return ops::definition_of(node.op).traits.reads_only_shape;
  };
  // Only an elementwise operator is sure to merge in the same way at every size.
  const auto is_merged = [](const Node& node) {
    return std::ranges::any_of(node.fused,
                               [](Op op) { return !ops::definition_of(op).traits.elementwise; });
  };
  return (last_open_axis >= 0 && std::ranges::any_of(before.nodes, is_shape)) ||
         (last_open_axis >= 1 && std::ranges::any_of(after.nodes, is_merged));
}

// The table, or nothing and a warning. `result` learns what the plan needs.
std::vector<formats::MetadataEntry> plan_metadata(const Graph& graph, const ForeignPlanner& planner,
                                                  Optimized& result) {
  const auto without_plan = [&](const Error& error) {
    result.warnings.push_back(concat("the file has no memory plan: ", error.message()));
    return std::vector<formats::MetadataEntry>();
  };
  const Result<plan::ForeignPlan> planned = planner.plan(graph);
  if (!planned) return without_plan(planned.error());
  result.after.arena_bytes = planned->arena_bytes;
  if (planner.format == formats::Format::tflite) {
    result.plan_table = formats::kMicroPlanTable;
    result.plan_arena_bytes = planned->arena_bytes;
    return {{result.plan_table,
             formats::encode_micro_plan(planned->plan, formats::written_tensors(graph))}};
  }
  const auto encoded = plan::encode_one_plan(planned->plan, planned->arena_bytes, graph);
  if (!encoded) return without_plan(encoded.error());
  result.plan_table = formats::kOnePlanTable;
  result.plan_arena_bytes = encoded->arena_bytes;
  return {{result.plan_table, encoded->table}};
}

// Mends what other runtimes would refuse or misread, and returns a sentence for each change.
Outcome<std::vector<std::string>> repair(Graph& graph, const SharedBytes& source) {
  std::vector<std::string> repairs = repair_scales(graph);
  if (!repairs.empty()) {
    PLUMB_TRY(passes::run_passes(graph, {passes::Rewrites::expressible, Target::reference}));
  }
  std::ranges::move(formats::repairs_by_writing(graph, source), std::back_inserter(repairs));
  std::ranges::move(repair_operands(graph), std::back_inserter(repairs));
  return repairs;
}

Outcome<> check_arena_limit(const Optimized& result, std::size_t limit) {
  if (limit == 0) return {};
  if (result.plan_table.empty()) return refusal(result.warnings.back());
  if (std::cmp_less_equal(result.plan_arena_bytes, limit)) return {};
  return refusal("the file's plan needs an arena of ", result.plan_arena_bytes,
                 " bytes, more than the limit of ", limit);
}

}  // namespace

Outcome<Optimized> optimize(const SharedBytes& source, formats::Format format,
                            const ModelOptions& options) {
  PLUMB_TRY_VALUE(file, formats::read_model(source));
  PLUMB_TRY(ops::bind_custom_operators(file.module, options.custom_operators));
  Graph graph = file.graph();
  // The reference kernels fold floats to the same bits on every machine.
  PLUMB_TRY(passes::run_passes(graph,
                               {passes::Rewrites::expressible, Target::reference, options.shapes}));

  const ForeignPlanner planner = {format, options.keep_inputs};
  Graph& original = file.graph();
  Optimized result;
  result.before = {std::ssize(original.nodes), std::ssize(original.tensors),
                   std::ssize(source.bytes)};
  passes::drop_dead_code(original);  // No pass has checked what is dead.
  result.before.arena_bytes = planner.arena_bytes(original);

  PLUMB_TRY_VALUE(repairs, repair(graph, source));
  result.repairs = std::move(repairs);
  if (format == formats::Format::tflite) result.warnings = beyond_tflite(graph);
  const int open_axis = formats::last_open_axis(graph, source);
  const bool fixes_shapes = depends_on_open_axis(original, graph, open_axis) ||
                            (open_axis >= 0 && !options.shapes.empty());
  if (fixes_shapes) result.notes.emplace_back("the inputs can no longer be resized");

  reorder_if_smaller(graph, planner);
  const formats::WriteOptions writing = {format, source, !fixes_shapes,
                                         plan_metadata(graph, planner, result)};
  PLUMB_TRY(check_arena_limit(result, options.arena_limit));
  PLUMB_TRY_VALUE(bytes, formats::write_model(graph, writing));
  result.file = std::move(bytes);
  result.after.operators = std::ssize(graph.nodes);
  result.after.tensors = std::ssize(formats::written_tensors(graph));
  result.after.file_bytes = std::ssize(result.file);
  return result;
}

}  // namespace plumb::analysis
