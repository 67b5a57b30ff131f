#include "analysis/verify.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "analysis/reference.h"
#include "core/dtype.h"
#include "ops/framework/definition.h"

namespace plumb::analysis {
namespace {

// By TensorId: whether an inexact float lies on the way to it, so that its bytes depend on the
// target.
std::vector<bool> find_inexact_tensors(const Graph& graph) {
  std::vector<bool> is_inexact(graph.tensors.size());
  const auto is_inexact_input = [&](TensorId id) { return id != kAbsent && is_inexact[id]; };
  for (const Node& node : graph.nodes) {
    const ops::Traits& traits = ops::definition_of(node.op).traits;
    if (traits.reads_only_shape) continue;
    const bool inherits = std::ranges::any_of(node.inputs, is_inexact_input);
    for (const TensorId id : node.outputs) {
      is_inexact[id] =
          inherits || (traits.inexact_in_float && is_float(scalar_type(graph.tensors[id].type)));
    }
  }
  return is_inexact;
}

double tolerance_of(const Graph& graph, const Node& node) {
  const std::optional<ops::WeightRoles>& weights = ops::definition_of(node.op).roles.weights;
  const bool has_8bit_filter = weights && is_8bit(graph.tensors[node.inputs[weights->filter]].type);
  return has_8bit_filter ? kDynamicRangeTolerance : kFloatTolerance;
}

bool is_identical(const Tensor& a, const Tensor& b) {
  return a.shape == b.shape && std::ranges::equal(a.data.bytes, b.data.bytes);
}

class Verifier {
 public:
  Verifier(const Graph& file, const ModelOptions& options, const Engine& engine,
           ReferenceRun reference)
      : file_(file),
        options_(options),
        engine_(engine),
        reference_(std::move(reference)),
        is_inexact_(find_inexact_tensors(reference_.graph)),
        producers_(reference_.graph.tensors.size()) {
    for (const Node& node : reference_.graph.nodes) {
      for (const TensorId id : node.outputs) producers_[id] = &node;
    }
  }

  // `outputs` are those of the whole model.
  Outcome<Verification> verify(std::span<const Tensor> outputs) {
    Graph rewritten = file_;
    PLUMB_TRY(engine_.run_passes(rewritten, passes::pass_options(options_)));
    PLUMB_TRY_VALUE(layers, judge_nodes(reference_.graph));
    PLUMB_TRY_VALUE(after_passes, judge_nodes(rewritten));
    PLUMB_TRY_VALUE(whole, judge_outputs(rewritten, outputs));
    return Verification{layers, after_passes, whole, drift_of(outputs)};
  }

 private:
  // A tensor that is promised exactly may flow on from the node that computed it, which saves
  // memory. Should it differ, that node is still the first to be blamed.
  Outcome<Comparison> judge_nodes(const Graph& graph) const {
    PLUMB_TRY_VALUE(results,
                    run_nodes(graph, reference_.values, is_inexact_, options_, engine_.compile));
    Comparison comparison;
    for (const Node& node : graph.nodes) {
      for (const TensorId id : node.outputs) {
        if (const auto mismatch = tally(id, results[id], tolerance_of(graph, node), comparison)) {
          record(*mismatch, comparison);
        }
      }
    }
    return comparison;
  }

  Outcome<Comparison> judge_outputs(const Graph& rewritten, std::span<const Tensor> outputs) const {
    Comparison comparison;
    std::optional<bool> is_only_rounding;
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      const TensorId id = file_.outputs[k];
      const std::optional<Mismatch> mismatch = tally(id, outputs[k], kFloatTolerance, comparison);
      if (!mismatch) continue;
      const bool may_drift = is_inexact_[id] && mismatch->info.shape == mismatch->expected_shape;
      if (may_drift && !is_only_rounding) {
        PLUMB_TRY_VALUE(equal, equals_its_nodes_in_turn(rewritten, outputs));
        is_only_rounding = equal;
      }
      if (may_drift && is_only_rounding == true) {
        ++comparison.excused;
      } else {
        record(*mismatch, comparison);
      }
    }
    return comparison;
  }

  // A kernel gives the same bytes however its work is divided. So chains, threads and the reuse of
  // memory must change nothing, not even in a model that amplifies every last bit.
  Outcome<bool> equals_its_nodes_in_turn(const Graph& rewritten,
                                         std::span<const Tensor> outputs) const {
    // Under a limit on the arena, the planner may have taken the kernels of either preference.
    std::vector<Preference> preferences = {options_.prefer};
    if (options_.arena_limit != 0) preferences = {Preference::speed, Preference::memory};
    for (const Preference prefer : preferences) {
      ModelOptions options = options_;
      options.prefer = prefer;
      PLUMB_TRY_VALUE(results,
                      run_nodes(rewritten, reference_.values, {}, options, engine_.compile));
      const auto matches = [&](TensorId id, const Tensor& output) {
        return is_identical(results[id], output);
      };
      if (std::ranges::equal(file_.outputs, outputs, matches)) return true;
    }
    return false;
  }

  [[nodiscard]] double drift_of(std::span<const Tensor> outputs) const {
    double drift = 0;
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      const Tensor& expected = reference_.values[file_.outputs[k]];
      if (outputs[k].shape != expected.shape) return HUGE_VAL;
      drift = std::max(drift,
                       relative_error(expected.type, outputs[k].data.bytes, expected.data.bytes));
    }
    return drift;
  }

  // Counts a tensor that agrees with the reference, and describes one that does not.
  std::optional<Mismatch> tally(TensorId id, const Tensor& got, double tolerance,
                                Comparison& comparison) const {
    const Tensor& expected = reference_.values[id];
    if (is_identical(got, expected)) {
      ++comparison.identical;
      return std::nullopt;
    }
    Mismatch mismatch = {.tensor = id,
                         .info = runtime::describe_tensors(reference_.graph, {id})[0],
                         .expected_shape = expected.shape};
    mismatch.info.shape = got.shape;
    if (const Node* const producer = producers_[id]) {
      mismatch.op = producer->op;
      mismatch.op_index = producer->file_index;
    }
    if (got.shape != expected.shape) return mismatch;
    const auto difference = compare(expected.type, got.data.bytes, expected.data.bytes, tolerance);
    if (!difference) {
      ++comparison.close;
      return std::nullopt;
    }
    mismatch.difference = *difference;
    return mismatch;
  }

  static void record(const Mismatch& mismatch, Comparison& comparison) {
    if (++comparison.different == 1) comparison.first = mismatch;
  }

  const Graph& file_;
  const ModelOptions& options_;
  const Engine& engine_;
  ReferenceRun reference_;
  std::vector<bool> is_inexact_;
  std::vector<const Node*> producers_;  // By TensorId, among the file's operators.
};

}  // namespace

Outcome<Verification> verify(const formats::ModelFile& file, const ModelOptions& options,
                             const runtime::SharedModel& model,
                             std::span<const runtime::Bytes> inputs, const Engine& engine) {
  PLUMB_TRY_VALUE(outputs, run_to_tensors(model, inputs));
  PLUMB_TRY_VALUE(reference, run_reference(file.graph(), options.shapes, inputs));
  return Verifier(file.graph(), options, engine, std::move(reference)).verify(outputs);
}

}  // namespace plumb::analysis
