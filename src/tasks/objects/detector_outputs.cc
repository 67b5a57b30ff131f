#include "tasks/objects/detector_outputs.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "tasks/model/output_sources.h"
#include "text/strings.h"

namespace plumb::tasks {
namespace {

using formats::BoxForm;
using formats::PackedFileRole;
using formats::TensorContent;
using formats::TensorMetadata;

constexpr std::size_t kBoxValues = 4;

// The operator is believed before the metadata, because converters reorder a graph's outputs, and
// metadata is often written for the order that they had before.
std::optional<DetectorOutputs> outputs_by_operator(const DescribedModel& model) {
  const std::vector<OutputSource> sources = output_sources(model.graph);
  const auto first = std::ranges::find_if(
      sources, [](const OutputSource& source) { return source.is(Op::detection_post_process); });
  if (first == sources.end()) return std::nullopt;
  std::array<std::optional<std::size_t>, 4> results;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    if (sources[k].node == first->node) results.at(sources[k].result) = k;
  }
  const auto& [boxes, classes, scores, count] = results;
  if (!boxes || !classes || !scores) return std::nullopt;
  const auto& options = first->node->options_as<DetectionOptions>();
  const std::size_t per_object = options.use_regular_nms ? 1 : options.max_classes_per_detection;
  const bool in_pixels =
      model.metadata && std::ranges::any_of(model.metadata->outputs, [](const auto& output) {
        return output.boxes.in_pixels;
      });
  return DetectorOutputs{.boxes = *boxes,
                         .scores = *scores,
                         .classes = classes,
                         .count = count,
                         .layout = {BoxForm::edges, {1, 0, 3, 2}, in_pixels},
                         .candidates_per_object = per_object,
                         .class_count = options.num_classes};
}

bool is_named(const TensorMetadata& output, std::initializer_list<std::string_view> words) {
  const std::string name = lower_case(output.name);
  return std::ranges::any_of(
      words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

// TFLite's tools name the outputs "location", "category", "score" and "number of detections", and
// older ones "locations", "classes" and "scores". Without such names, the order is the operator's.
std::optional<DetectorOutputs> outputs_by_metadata(const formats::ModelMetadata& metadata) {
  const std::vector<TensorMetadata>& outputs = metadata.outputs;
  if (std::ranges::count(outputs, TensorContent::boxes, &TensorMetadata::content) != 1) {
    return std::nullopt;
  }
  DetectorOutputs found;
  std::optional<std::size_t> scores;
  std::vector<std::size_t> unnamed;
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const TensorMetadata& output = outputs[k];
    if (output.content == TensorContent::boxes) {
      found.boxes = k;
    } else if (is_named(output, {"score", "confidence"}) || output.min_score ||
               output.find_file(PackedFileRole::axis_labels) != nullptr) {
      scores = k;
    } else if (is_named(output, {"num", "count"})) {
      found.count = k;
    } else if (is_named(output, {"categor", "class"}) ||
               output.find_file(PackedFileRole::value_labels) != nullptr) {
      found.classes = k;
    } else {
      unnamed.push_back(k);
    }
  }
  if (!scores && unnamed.size() == 1 && (found.classes || outputs.size() == 2)) scores = unnamed[0];
  if (outputs.size() == 4 && found.boxes == 0 && found.classes.value_or(1) == 1 &&
      scores.value_or(2) == 2 && found.count.value_or(3) == 3) {
    found.classes = 1;
    scores = 2;
    found.count = 3;
  }
  if (!metadata.anchor_decoding) found.layout = outputs[found.boxes].boxes;
  if (!scores || (found.layout.form == BoxForm::unknown && !metadata.anchor_decoding)) {
    return std::nullopt;
  }
  found.scores = *scores;
  return found;
}

// Sets the sizes, and tells whether the outputs' shapes agree on them. `anchors` is empty if the
// model has none. Keypoints may follow the offsets from an anchor.
bool measure(std::span<const TensorInfo> outputs, std::optional<std::size_t> anchors,
             DetectorOutputs& found) {
  const auto size_of = [&](std::size_t k) {
    return static_cast<std::size_t>(outputs[k].shape.elements());
  };
  const Shape& boxes = outputs[found.boxes].shape;
  if (boxes.rank() == 0) return false;
  const std::size_t values = boxes[boxes.rank() - 1];
  if (anchors ? values < kBoxValues : values != kBoxValues) return false;
  const std::size_t total = size_of(found.boxes) / values;
  found.images = boxes.rank() == 3 ? std::max(boxes[0], 1) : 1;
  found.candidates = total / found.images;
  if (anchors && *anchors != found.candidates) return false;
  if (found.count && size_of(*found.count) != found.images) return false;
  if (found.classes) return size_of(*found.classes) == total && size_of(found.scores) == total;
  if (total == 0 || size_of(found.scores) == 0 || size_of(found.scores) % total != 0) return false;
  found.class_count = size_of(found.scores) / total;
  const Shape& scores = outputs[found.scores].shape;
  return found.class_count == 1 || std::cmp_equal(*found.class_count, scores[scores.rank() - 1]);
}

}  // namespace

Outcome<std::optional<DetectorOutputs>> find_detector_outputs(const DescribedModel& model) {
  std::optional<DetectorOutputs> found = outputs_by_operator(model);
  if (found && measure(model.outputs, {}, *found)) return found;
  found = model.metadata ? outputs_by_metadata(*model.metadata) : std::nullopt;
  if (!found) return found;
  std::optional<std::size_t> anchors;
  if (const auto& decoding = model.metadata->anchor_decoding) anchors = decoding->anchors.size();
  if (measure(model.outputs, anchors, *found)) return found;
  return refusal(
      "the model's metadata describes boxes in output ", found->boxes,
      " and their scores in output ", found->scores,
      anchors ? concat(", for ", counted(static_cast<std::int64_t>(*anchors), "anchor")) : "",
      ", but the outputs have the shapes ",
      join(model.outputs, ", ", [](const TensorInfo& output) { return output.shape; }));
}

}  // namespace plumb::tasks
