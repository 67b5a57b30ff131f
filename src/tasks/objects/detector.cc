#include "tasks/objects/detector.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/bytes.h"
#include "tasks/inputs/picture_input.h"
#include "tasks/model/packed_files.h"
#include "tasks/model/real_values.h"

namespace plumb::tasks {
namespace {

using formats::PackedFileRole;
using formats::TensorMetadata;

// Where a graph leaves the choice among its candidates to the caller, a box that overlaps a better
// one by more than this, as intersection over union, is taken for the same object.
constexpr double kMaxOverlap = 0.3;
// Each candidate is compared with every object so far, so this bounds the time.
constexpr std::size_t kMaxObjects = 1000;
// A near miss is at most this share of the threshold below it.
constexpr double kNearMissShare = 0.1;

// The first output of whose metadata `holds` is true. A detector's labels and threshold are looked
// for on every output, because metadata does not always follow the order of the graph.
template <class Predicate>
std::optional<std::size_t> find_output(const DescribedModel& model, const Predicate& holds) {
  for (std::size_t k = 0; model.metadata && k < model.outputs.size(); ++k) {
    if (holds(model.metadata->outputs[k])) return k;
  }
  return std::nullopt;
}

Outcome<Labels> find_object_labels(const DescribedModel& model, const DetectorOutputs& outputs,
                                   const LabelChoice& choice) {
  for (const PackedFileRole role : {PackedFileRole::value_labels, PackedFileRole::axis_labels}) {
    const auto labelled = find_output(
        model, [&](const TensorMetadata& output) { return output.find_file(role) != nullptr; });
    if (labelled) return find_labels(model, choice, *labelled, outputs.class_count, role);
  }
  return find_labels(model, choice, outputs.scores, outputs.class_count);
}

Box box_around(double x, double y, double width, double height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

Box box_from_anchor(const formats::AnchorDecoding& decoding, const formats::Anchor& anchor,
                    std::span<const double> offsets) {
  const auto size = [&](double offset) {
    return decoding.sizes_are_logarithms ? std::exp(offset) : offset;
  };
  const formats::Anchor& scales = decoding.scales;
  return box_around(anchor.x + anchor.width * offsets[1] / scales.x,
                    anchor.y + anchor.height * offsets[0] / scales.y,
                    anchor.width * size(offsets[3] / scales.width),
                    anchor.height * size(offsets[2] / scales.height));
}

// `sorted` is best first.
std::vector<Detection> without_overlaps(const std::vector<Detection>& sorted) {
  std::vector<Detection> kept;
  for (const Detection& candidate : sorted) {
    const auto hides = [&](const Detection& better) {
      return intersection_over_union(better.box, candidate.box) > kMaxOverlap;
    };
    if (std::ranges::none_of(kept, hides)) kept.push_back(candidate);
    if (kept.size() == kMaxObjects) break;
  }
  return kept;
}

}  // namespace

Outcome<Detector> Detector::create(const DescribedModel& model, const DetectorOutputs& outputs,
                                   const LabelChoice& labels, std::optional<float> threshold) {
  Detector detector;
  detector.outputs_ = outputs;
  detector.tensors_.assign(model.outputs.begin(), model.outputs.end());
  if (outputs.layout.form == formats::BoxForm::unknown) {
    detector.anchor_decoding_ = model.metadata->anchor_decoding;
  }
  if (outputs.layout.in_pixels) {
    const auto input = picture_layout(model.inputs.empty() ? Shape() : model.inputs[0].shape);
    if (!input) return refusal("the model's boxes are in pixels, but its input is not a picture");
    detector.width_ = input->width;
    detector.height_ = input->height;
  }
  PLUMB_TRY_VALUE(found, find_object_labels(model, outputs, labels));
  detector.notes_ = found.notes;
  detector.labels_ = std::move(found);
  PLUMB_TRY(detector.read_calibration(model));
  detector.choose_threshold(model, threshold);
  return detector;
}

Outcome<> Detector::read_calibration(const DescribedModel& model) {
  const auto position =
      find_output(model, [](const TensorMetadata& output) { return output.calibration; });
  if (!position) return {};
  const TensorMetadata& output = model.metadata->outputs[*position];
  const formats::PackedFile* file = output.find_file(PackedFileRole::score_calibration);
  if (file == nullptr) return {};  // By the format, nothing is then applied.
  const std::string name = concat("'", printable(file->name), "'");
  const auto unusable = [&](std::string_view reason) {
    return refusal("cannot use ", name, ", the score calibration packed in the model: ", reason);
  };
  const auto text = read_packed_file(model.file.bytes, file->name, kMaxCalibrationBytes);
  if (!text) return unusable(text.error().message());
  if (!*text) return unusable("the model holds no such file");
  Outcome<Calibration> parsed = Calibration::parse(*output.calibration, **text);
  if (!parsed) return unusable(parsed.error().message());
  calibration_ = std::move(*parsed);
  notes_.push_back(concat("scores calibrated by ", name, ", packed in the model"));
  return {};
}

void Detector::choose_threshold(const DescribedModel& model, std::optional<float> given) {
  const auto stated =
      find_output(model, [](const TensorMetadata& output) { return output.min_score; });
  const char* source = "the default of --threshold";
  if (given) {
    threshold_ = *given;
    source = "by --threshold";
  } else if (stated) {
    threshold_ = *model.metadata->outputs[*stated].min_score;
    source = "by the model's metadata";
  }
  notes_.push_back(concat("scores of at least ", threshold_, " (", source, ")"));
}

// A class and a score for each candidate that is in use.
std::vector<Detection> Detector::score_candidates(std::span<const runtime::Bytes> outputs) const {
  const auto values_of = [&](std::size_t k) { return real_values(tensors_[k], outputs[k]); };
  auto count = static_cast<double>(outputs_.candidates);
  if (outputs_.count) {
    const double objects = std::round(values_of(*outputs_.count)[0]);
    count = std::fmin(std::fmax(objects, 0) * static_cast<double>(outputs_.candidates_per_object),
                      count);
  }
  std::vector<Detection> candidates(static_cast<std::size_t>(count));
  const std::vector<double> scores = values_of(outputs_.scores);
  if (outputs_.classes) {
    const std::vector<double> classes = values_of(*outputs_.classes);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      // Some models mark an unused candidate with the class -1.
      const double index = std::round(classes[i]);
      const bool is_class = index >= 0 && index <= kMaxBytes;
      candidates[i].index = is_class ? static_cast<std::size_t>(index) : 0;
      candidates[i].score = is_class ? scores[i] : NAN;
    }
    return candidates;
  }
  const std::size_t classes = outputs_.class_count.value_or(1);
  const std::size_t first = classes > 1 && is_background(labels_.name_of(0)) ? 1 : 0;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const auto row = std::span(scores).subspan(i * classes, classes);
    const auto best = std::ranges::max_element(row.subspan(first));
    candidates[i].index = best - row.begin();
    candidates[i].score =
        anchor_decoding_ && anchor_decoding_->scores_are_logits ? sigmoid(*best) : *best;
  }
  return candidates;
}

Box Detector::box_of(std::size_t candidate, std::span<const double> values) const {
  if (anchor_decoding_) {
    return box_from_anchor(*anchor_decoding_, anchor_decoding_->anchors[candidate], values);
  }
  const auto& [form, order, in_pixels] = outputs_.layout;
  const auto [x, y, third, fourth] =
      std::array{values[order[0]], values[order[1]], values[order[2]], values[order[3]]};
  if (form == formats::BoxForm::corner_and_size) return {x, y, x + third, y + fourth};
  if (form == formats::BoxForm::centre_and_size) return box_around(x, y, third, fourth);
  return {x, y, third, fourth};
}

Findings Detector::detect(std::span<const runtime::Bytes> outputs) const {
  const TensorInfo& tensor = tensors_[outputs_.boxes];
  const std::vector<double> boxes = real_values(tensor, outputs[outputs_.boxes]);
  const std::size_t box_values = tensor.shape[tensor.shape.rank() - 1];
  std::vector<Detection> found = score_candidates(outputs);
  for (std::size_t i = 0; i < found.size(); ++i) {
    Detection& candidate = found[i];
    if (calibration_ && !std::isnan(candidate.score)) {
      candidate.score = calibration_->apply(candidate.index, candidate.score);
    }
    candidate.box = box_of(i, std::span(boxes).subspan(i * box_values, box_values))
                        .scaled(1 / width_, 1 / height_)
                        .within({0, 0, 1, 1});
  }
  const double min_score = threshold_ - kNearMissShare * std::fmin(std::abs(threshold_), 1);
  std::erase_if(found, [&](const Detection& candidate) {
    return std::isnan(candidate.score) || candidate.score < min_score || candidate.box.area() == 0;
  });
  std::ranges::stable_sort(found, std::greater(), &Detection::score);
  if (!outputs_.classes && !outputs_.count) found = without_overlaps(found);
  for (Detection& object : found) object.label = labels_.name_of(object.index);
  const auto misses = std::ranges::partition_point(
      found, [&](const Detection& object) { return object.score >= threshold_; });
  return {{found.begin(), misses}, {misses, found.end()}};
}

}  // namespace plumb::tasks
