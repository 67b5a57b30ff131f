#include "tasks/predictions/predictor.h"

#include <algorithm>
#include <string>
#include <utility>

#include "analysis/runner.h"
#include "analysis/sequence.h"
#include "platform/interrupt.h"
#include "tasks/inputs/picture_input.h"
#include "tasks/inputs/sound_input.h"
#include "tasks/model/real_values.h"

namespace plumb::tasks {
namespace {

std::string describe_misses(std::span<const Detection> misses) {
  constexpr std::size_t kShown = 3;
  const auto describe = [](const Detection& miss) {
    return concat(display_name(miss.label, miss.index), " ", fixed(miss.score, 3));
  };
  return concat("just below that, and left out: ",
                join(misses.first(std::min(misses.size(), kShown)), "; ", describe),
                misses.size() > kShown ? "; ..." : "");
}

}  // namespace

Outcome<Predictor> Predictor::create(const DescribedModel& described, runtime::SharedModel model,
                                     const ReadingOptions& options) {
  PLUMB_TRY_VALUE(reading, choose_reading(described, options));
  Predictor predictor;
  if (reading.detector) {
    predictor.notes_ = reading.detector->notes();
  } else if (reading.segmenter) {
    predictor.notes_ = reading.segmenter->notes();
  } else if (reading.main_class_output) {
    predictor.notes_ = reading.class_labels[*reading.main_class_output]->notes;
  } else if (reading.fault) {
    predictor.notes_ = {reading.fault->message()};
  } else if (!described.metadata) {
    predictor.notes_ = {described.metadata.error().message()};
  }
  predictor.model_ = std::move(model);
  predictor.options_ = options;
  predictor.reading_ = std::move(reading);
  return predictor;
}

Outcome<runtime::Runner*> Predictor::runner() {
  if (!runner_) {
    PLUMB_TRY_VALUE(made, analysis::make_runner(model_));
    runner_ = std::move(made);
  }
  return runner_.get();
}

// `scores` are one item's of the main class output.
std::vector<ScoredClass> Predictor::top_of(std::span<const double> scores) const {
  const Labels& labels = *reading_.class_labels[*reading_.main_class_output];
  return top_scored_classes(scores, labels, options_.top, options_.threshold);
}

// A model may score several frames of a window. Their mean stands for it.
std::vector<ScoredClass> Predictor::top_of_window(std::span<const runtime::Bytes> outputs) const {
  if (!reading_.main_class_output) return {};
  const TensorInfo& tensor = model_->outputs[*reading_.main_class_output];
  const std::vector<double> scores = real_values(tensor, outputs[*reading_.main_class_output]);
  std::vector<double> means(class_count(tensor));
  const std::size_t frames = scores.size() / means.size();
  for (std::size_t i = 0; i < scores.size(); ++i) {
    means[i % means.size()] += scores[i] / static_cast<double>(frames);
  }
  return top_of(means);
}

Outcome<Prediction> Predictor::listen(runtime::Runner& runner, const Recording& recording,
                                      const std::function<void()>& on_window) const {
  Prediction prediction = {.outputs = std::vector<runtime::Bytes>(model_->outputs.size()),
                           .notes = notes_};
  std::vector<HeardWindow> heard;
  const auto run_window = [&](const SoundWindow& window) -> Outcome<> {
    PLUMB_TRY(platform::check_interrupt());
    const analysis::Sequence so_far = {static_cast<std::int32_t>(heard.size() + 1)};
    Outcome<std::vector<TensorInfo>> stacked = so_far.stacked(model_->outputs);
    if (!stacked) return refusal("the recording is too long: ", stacked.error().message());
    prediction.tensors = std::move(*stacked);
    PLUMB_TRY_VALUE(outputs, runner.run({&window.bytes, 1}));
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      runtime::Bytes& stack = prediction.outputs[k];
      stack.insert(stack.end(), outputs[k].begin(), outputs[k].end());
    }
    heard.push_back({window.start_seconds, window.end_seconds, top_of_window(outputs)});
    if (on_window) on_window();
    return {};
  };
  PLUMB_TRY(recording.for_each_window(run_window));
  prediction.windows = std::move(heard);
  return prediction;
}

// A picture fills a batch with copies of itself, so the first item stands for all. A batch from an
// array has no one list of objects, and no one mask.
Outcome<> Predictor::read_outputs(Prediction& prediction) const {
  const bool is_picture = prediction.picture != nullptr;
  if (reading_.detector) {
    if (!is_picture && reading_.detector->outputs().images != 1) return {};
    Findings found = reading_.detector->detect(prediction.outputs);
    if (!found.near_misses.empty()) prediction.notes.push_back(describe_misses(found.near_misses));
    prediction.detections = std::move(found.objects);
    for (Detection& object : *prediction.detections) {
      object.box = object.box.scaled(prediction.width, prediction.height);
    }
  } else if (reading_.segmenter) {
    if (!is_picture && reading_.segmenter->output().images != 1) return {};
    PLUMB_TRY_VALUE(mask, reading_.segmenter->segment(prediction.outputs));
    prediction.mask = std::move(mask);
  } else if (const auto position = reading_.main_class_output) {
    const TensorInfo& tensor = model_->outputs[*position];
    const std::vector<double> scores = real_values(tensor, prediction.outputs[*position]);
    const std::size_t classes = class_count(tensor);
    prediction.top.emplace();
    for (std::size_t at = 0; at < (is_picture ? classes : scores.size()); at += classes) {
      prediction.top->push_back(top_of(std::span(scores).subspan(at, classes)));
    }
  }
  prediction.notes.insert(prediction.notes.begin(), notes_.begin(), notes_.end());
  return {};
}

Outcome<Prediction> Predictor::predict(std::span<const runtime::Bytes> inputs,
                                       const Original& original,
                                       const std::function<void()>& on_window) {
  if (reading_.fault && original.picture) return *reading_.fault;
  PLUMB_TRY_VALUE(running, runner());
  running->reset();
  if (original.recording) return listen(*running, *original.recording, on_window);

  PLUMB_TRY_VALUE(outputs, running->run(inputs));
  Prediction prediction = {model_->outputs, std::move(outputs)};
  prediction.picture = original.picture;
  if (original.picture) {
    prediction.width = original.picture->width;
    prediction.height = original.picture->height;
  } else if (const auto layout =
                 picture_layout(inputs.empty() ? Shape() : model_->inputs[0].shape)) {
    prediction.width = layout->width;
    prediction.height = layout->height;
  }
  PLUMB_TRY(read_outputs(prediction));
  return prediction;
}

}  // namespace plumb::tasks
