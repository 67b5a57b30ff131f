#include "tasks/masks/segmenter.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "core/dtype.h"
#include "tasks/inputs/picture_input.h"
#include "tasks/model/output_sources.h"
#include "tasks/model/real_values.h"
#include "tasks/objects/detector.h"

namespace plumb::tasks {
namespace {

using formats::PackedFileRole;

bool has_file(const DescribedModel& model, std::size_t output, PackedFileRole role) {
  return model.metadata && model.metadata->outputs[output].find_file(role) != nullptr;
}

// The output as a mask, if its shape is images, height, width and perhaps channels.
std::optional<MaskOutput> as_mask(const DescribedModel& model, std::size_t position) {
  const TensorInfo& tensor = model.outputs[position];
  const Shape& shape = tensor.shape;
  const bool holds_ids = (!is_float(tensor.type) && tensor.scale == 0) ||
                         has_file(model, position, PackedFileRole::value_labels);
  if (shape.rank() != 4 && (shape.rank() != 3 || !holds_ids)) return std::nullopt;
  if (shape.elements() == 0 || shape[1] == 1 || shape[2] == 1) return std::nullopt;
  const int channels = shape.rank() == 4 ? shape[3] : 1;
  const MaskForm form = channels > 1 ? MaskForm::class_scores
                        : holds_ids  ? MaskForm::class_ids
                                     : MaskForm::one_score;
  return MaskOutput{position, form, shape[0], shape[1], shape[2], channels};
}

bool metadata_calls_mask(const DescribedModel& model, std::size_t output) {
  if (!model.metadata) return false;
  return model.metadata->mask_decoding ||
         (model.metadata->outputs[output].content == formats::TensorContent::image &&
          (has_file(model, output, PackedFileRole::axis_labels) ||
           has_file(model, output, PackedFileRole::value_labels)));
}

// A model with one score may name the background, or only what it finds.
Outcome<Labels> find_two_labels(const DescribedModel& model, const LabelChoice& choice,
                                std::size_t output) {
  PLUMB_TRY_VALUE(labels, find_labels(model, choice, output, std::nullopt));
  if (labels.names.size() > 2) {
    return refusal("there are ", labels.names.size(),
                   " labels, but the model's mask has one class and its background");
  }
  if (labels.names.size() < 2) labels.names.insert(labels.names.begin(), "background");
  return labels;
}

Outcome<Labels> find_mask_labels(const DescribedModel& model, const LabelChoice& choice,
                                 const MaskOutput& output) {
  if (output.form == MaskForm::one_score) return find_two_labels(model, choice, output.position);
  const PackedFileRole role = has_file(model, output.position, PackedFileRole::value_labels)
                                  ? PackedFileRole::value_labels
                                  : PackedFileRole::axis_labels;
  std::optional<std::size_t> classes;
  if (output.form == MaskForm::class_scores) classes = output.channels;
  return find_labels(model, choice, output.position, classes, role);
}

}  // namespace

std::optional<MaskOutput> find_mask_output(const DescribedModel& model,
                                           std::span<const std::size_t> selected,
                                           MaskEvidence evidence) {
  std::vector<MaskOutput> shaped;
  for (const std::size_t k : selected) {
    const std::optional<MaskOutput> mask = as_mask(model, k);
    if (mask && metadata_calls_mask(model, k)) return mask;
    if (mask) shaped.push_back(*mask);
  }
  if (evidence == MaskEvidence::none || shaped.size() != 1 || model.inputs.empty() ||
      !picture_layout(model.inputs[0].shape)) {
    return std::nullopt;
  }
  const OutputSource source = output_sources(model.graph)[shaped[0].position];
  if (evidence == MaskEvidence::gave_labels || source.is(Op::arg_max) || source.is(Op::softmax)) {
    return shaped[0];
  }
  return std::nullopt;
}

Outcome<Segmenter> Segmenter::create(const DescribedModel& model, const MaskOutput& output,
                                     const LabelChoice& labels, std::optional<float> threshold) {
  PLUMB_TRY_VALUE(found, find_mask_labels(model, labels, output));
  Segmenter segmenter;
  segmenter.output_ = output;
  segmenter.tensor_ = model.outputs[output.position];
  segmenter.labels_ = std::move(found);
  if (output.form != MaskForm::one_score) return segmenter;
  if (model.metadata) {
    if (!threshold) threshold = model.metadata->outputs[output.position].min_score;
    const auto& decoding = model.metadata->mask_decoding;
    segmenter.scores_are_logits_ = decoding && decoding->scores_are_logits;
  }
  segmenter.threshold_ = threshold.value_or(kDefaultThreshold);
  segmenter.labels_.notes.push_back(
      concat("class 1 where the score is at least ", segmenter.threshold_));
  return segmenter;
}

// `values` are one pixel's.
double Segmenter::class_of(std::span<const double> values) const {
  switch (output_.form) {
    case MaskForm::class_scores:
      return static_cast<double>(std::ranges::max_element(values) - values.begin());
    case MaskForm::class_ids:
      return std::round(values[0]);
    default:
      return (scores_are_logits_ ? sigmoid(values[0]) : values[0]) >= threshold_ ? 1 : 0;
  }
}

Outcome<Mask> Segmenter::segment(std::span<const runtime::Bytes> outputs) const {
  const std::size_t channels = output_.channels;
  const std::size_t row_bytes = output_.width * channels * size_of(tensor_.type);
  const std::span<const std::byte> bytes = outputs[output_.position];
  Mask mask = {output_.width, output_.height};
  std::map<std::int32_t, double> pixels;
  for (int y = 0; y < mask.height; ++y) {
    const std::vector<double> row = real_values(tensor_, bytes.subspan(y * row_bytes, row_bytes));
    for (int x = 0; x < mask.width; ++x) {
      const double index = class_of(std::span(row).subspan(x * channels, channels));
      if (std::isnan(index) || index < 0 || index > std::numeric_limits<std::int32_t>::max()) {
        return refusal("the model's mask has the value ", index, ", which is not a class");
      }
      ++pixels[mask.classes.emplace_back(static_cast<std::int32_t>(index))];
    }
  }
  for (const auto& [index, count] : pixels) {
    mask.segments.push_back({static_cast<std::size_t>(index), labels_.name_of(index),
                             count / static_cast<double>(mask.classes.size())});
  }
  std::ranges::stable_sort(mask.segments, std::greater(), &Segment::share);
  return mask;
}

}  // namespace plumb::tasks
