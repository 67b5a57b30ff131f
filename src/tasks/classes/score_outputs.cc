#include "tasks/classes/score_outputs.h"

#include <algorithm>

#include "core/dtype.h"
#include "ops/framework/definition.h"
#include "tasks/classes/ranking.h"

namespace plumb::tasks {
namespace {

// What a node's results are, given the same for each earlier tensor.
HoldsScores scores_after(const Node& node, std::span<const HoldsScores> tensors) {
  const ops::OpDefinition& definition = ops::definition_of(node.op);
  const ops::Meaning meaning = definition.traits.meaning;
  if (meaning == ops::Meaning::probabilities) return HoldsScores::yes;
  if (meaning != ops::Meaning::unspecified) return HoldsScores::no;
  if (definition.roles.weights) return HoldsScores::perhaps;  // They can make logits of anything.
  if (definition.traits.keeps_values && node.input(0) != kAbsent) return tensors[node.input(0)];
  const auto is_other = [&](TensorId id) {
    return id != kAbsent && tensors[id] == HoldsScores::no;
  };
  return std::ranges::any_of(node.inputs, is_other) ? HoldsScores::no : HoldsScores::perhaps;
}

// Wide integers without a scale are indices or counts.
bool has_form_of_scores(const TensorInfo& output) {
  return class_count(output) != 0 &&
         (is_float(output.type) || is_quantized(output.type) || output.scale != 0);
}

HoldsScores scores_by_metadata(const formats::TensorMetadata& output, bool is_detector) {
  using formats::PackedFileRole;
  using formats::TensorContent;
  if (output.content != TensorContent::unknown && output.content != TensorContent::features)
    return HoldsScores::no;
  if (output.find_file(PackedFileRole::axis_labels) != nullptr) return HoldsScores::yes;
  // A detector's scores are one for each box, not for each class.
  if (is_detector || output.find_file(PackedFileRole::value_labels) != nullptr)
    return HoldsScores::no;
  return HoldsScores::perhaps;
}

// An output with the shape of an input is more likely its reconstruction, or the next state.
bool looks_like_logits(const DescribedModel& model, const TensorInfo& output) {
  return output.shape.rank() == 2 &&
         std::ranges::find(model.inputs, output.shape, &TensorInfo::shape) == model.inputs.end();
}

std::vector<std::size_t> outputs_that(HoldsScores wanted, std::span<const HoldsScores> scores,
                                      std::span<const std::size_t> selected) {
  std::vector<std::size_t> found(selected.begin(), selected.end());
  std::erase_if(found, [&](std::size_t k) { return scores[k] != wanted; });
  return found;
}

}  // namespace

std::vector<HoldsScores> find_scores(const DescribedModel& model) {
  std::vector tensors(model.graph.tensors.size(), HoldsScores::perhaps);
  for (const Node& node : model.graph.nodes) {
    const HoldsScores results = scores_after(node, tensors);
    for (const TensorId id : node.outputs) tensors[id] = results;
  }
  const bool is_detector =
      model.metadata && std::ranges::count(model.metadata->outputs, formats::TensorContent::boxes,
                                           &formats::TensorMetadata::content) != 0;
  std::vector<HoldsScores> outputs;
  for (std::size_t k = 0; k < model.outputs.size(); ++k) {
    const HoldsScores computed = tensors[model.graph.outputs[k]];
    const HoldsScores stated = model.metadata
                                   ? scores_by_metadata(model.metadata->outputs[k], is_detector)
                                   : HoldsScores::perhaps;
    // Either can rule an output out, and otherwise either can vouch for it.
    const bool ruled_out = !has_form_of_scores(model.outputs[k]) || computed == HoldsScores::no ||
                           stated == HoldsScores::no;
    outputs.push_back(ruled_out ? HoldsScores::no : std::max(computed, stated));
  }
  return outputs;
}

Outcome<std::size_t> find_classifier(const DescribedModel& model,
                                     std::span<const std::size_t> selected) {
  const std::vector<HoldsScores> scores = find_scores(model);
  for (const HoldsScores certainty : {HoldsScores::yes, HoldsScores::perhaps}) {
    const std::vector<std::size_t> found = outputs_that(certainty, scores, selected);
    if (found.size() == 1) return found[0];
    if (!found.empty()) {
      return refusal("outputs ", join(found, ", "),
                     " could each hold classes; choose with --select");
    }
  }
  const bool shape_fits = std::ranges::any_of(
      selected, [&](std::size_t k) { return class_count(model.outputs[k]) != 0; });
  return refusal(
      "no output holds one score for each class: ",
      shape_fits ? "the model gives other things, such as detections, indices or embeddings, and "
                 : "",
      "the shapes are ",
      join(selected, ", ", [&](std::size_t k) { return model.outputs[k].shape; }));
}

std::vector<std::size_t> outputs_to_rank(const DescribedModel& model,
                                         std::span<const std::size_t> selected) {
  const std::vector<HoldsScores> scores = find_scores(model);
  const bool sole_logits = selected.size() == 1 &&
                           looks_like_logits(model, model.outputs[selected[0]]) &&
                           scores[selected[0]] == HoldsScores::perhaps;
  return outputs_that(sole_logits ? HoldsScores::perhaps : HoldsScores::yes, scores, selected);
}

}  // namespace plumb::tasks
