#include "tasks/predictions/output_reading.h"

#include <numeric>
#include <utility>

#include "tasks/classes/score_outputs.h"

namespace plumb::tasks {
namespace {

Outcome<> choose_boxes_or_mask(const DescribedModel& model, const ReadingOptions& options,
                               OutputReading& reading) {
  if (options.selected.size() == model.outputs.size()) {
    PLUMB_TRY_VALUE(outputs, find_detector_outputs(model));
    if (outputs) {
      PLUMB_TRY_VALUE(detector,
                      Detector::create(model, *outputs, options.labels, options.threshold));
      reading.detector = std::move(detector);
      return {};
    }
  }
  MaskEvidence evidence = options.will_draw ? MaskEvidence::asked_to_draw : MaskEvidence::none;
  if (options.labels.is_given() && !find_classifier(model, options.selected)) {
    evidence = MaskEvidence::gave_labels;
  }
  if (const auto output = find_mask_output(model, options.selected, evidence)) {
    PLUMB_TRY_VALUE(segmenter,
                    Segmenter::create(model, *output, options.labels, options.threshold));
    reading.segmenter = std::move(segmenter);
  }
  return {};
}

Outcome<> choose_classes(const DescribedModel& model, const ReadingOptions& options,
                         OutputReading& reading) {
  std::vector<std::size_t> labelled = outputs_to_rank(model, options.selected);
  for (const std::size_t k : labelled) reading.class_labels[k].emplace();
  if (options.labels.is_given()) {
    const Outcome<std::size_t> position = find_classifier(model, options.selected);
    if (!position) return refusal("cannot use --labels: ", position.error().message());
    labelled = {*position};
  }
  for (const std::size_t k : labelled) {
    PLUMB_TRY_VALUE(labels, find_labels(model, options.labels, k, class_count(model.outputs[k])));
    reading.class_labels[k] = std::move(labels);
  }
  if (!labelled.empty()) reading.main_class_output = labelled[0];
  return {};
}

Outcome<> check_options_apply(const DescribedModel& model, const ReadingOptions& options,
                              const OutputReading& reading) {
  const std::string reason =
      reading.segmenter ? "the model does not give"
      : model.metadata  ? "the model does not say that it gives"
                        : concat(model.metadata.error().message(), ", so it is not known to give");
  if (options.will_draw && !reading.detector && !reading.segmenter) {
    return refusal("cannot use --draw: ", reason,
                   " boxes or a mask. If an output is a mask, name its classes with --labels");
  }
  const bool has_scores =
      reading.detector || reading.main_class_output ||
      (reading.segmenter && reading.segmenter->output().form == MaskForm::one_score);
  if (options.threshold && !has_scores) {
    return refusal("cannot use --threshold: ", reason,
                   " objects, the scores of classes, or a mask of one class");
  }
  return {};
}

}  // namespace

Outcome<OutputReading> choose_reading(const DescribedModel& model, const ReadingOptions& options) {
  ReadingOptions whole = options;
  if (whole.selected.empty()) {
    whole.selected.resize(model.outputs.size());
    std::iota(whole.selected.begin(), whole.selected.end(), 0);
  }
  OutputReading reading;
  reading.class_labels.resize(model.outputs.size());
  if (const Outcome<> chosen = choose_boxes_or_mask(model, whole, reading); !chosen) {
    if (options.labels.is_given() || options.threshold || options.will_draw) return chosen.error();
    reading.fault = chosen.error();
  } else if (!reading.detector && !reading.segmenter) {
    PLUMB_TRY(choose_classes(model, whole, reading));
  }
  PLUMB_TRY(check_options_apply(model, whole, reading));
  return reading;
}

}  // namespace plumb::tasks
