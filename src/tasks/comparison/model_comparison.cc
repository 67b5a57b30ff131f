#include "tasks/comparison/model_comparison.h"

#include <algorithm>
#include <numeric>

#include "tasks/inputs/folders.h"
#include "tasks/inputs/input_file.h"
#include "tasks/inputs/picture_input.h"
#include "tasks/model/real_values.h"

namespace plumb::tasks {
namespace {

// Measuring the layers costs several runs' time for each input, and each gives thousands of values
// of every layer. So it takes only about this many, spread over the folder.
constexpr std::size_t kMaxLayerSamples = 16;

// How a model's pictures are normalized, by the options or by the model.
std::optional<formats::Normalization> known_normalization(const DescribedModel& model,
                                                          const Preprocessing& preprocessing) {
  const Outcome<PictureLayout> layout = picture_layout(model.inputs[0].shape);
  if (!layout) return std::nullopt;
  const Outcome<PixelValues> values =
      choose_pixel_values(model, 0, layout->channels, preprocessing);
  return values ? values->normalization : std::nullopt;
}

bool have_same_shapes(std::span<const TensorInfo> a, std::span<const TensorInfo> b) {
  return std::ranges::equal(a, b, {}, &TensorInfo::shape, &TensorInfo::shape);
}

// Converters reorder outputs, but keep the names that their signature has for them.
std::vector<std::size_t> counterparts_of(std::span<const TensorInfo> a,
                                         std::span<const TensorInfo> b) {
  std::vector<std::size_t> by_place(a.size());
  std::iota(by_place.begin(), by_place.end(), 0);
  std::vector<std::size_t> by_name;
  for (const TensorInfo& output : a) {
    by_name.push_back(std::ranges::find(b, output.signature_name, &TensorInfo::signature_name) -
                      b.begin());
  }
  return std::ranges::is_permutation(by_name, by_place) ? by_name : by_place;
}

}  // namespace

void ModelComparison::share_descriptions() {
  const std::array normalizations = {known_normalization(versions_[0].described, preprocessing_),
                                     known_normalization(versions_[1].described, preprocessing_)};
  for (std::size_t side = 0; side < 2; ++side) {
    Version& own = versions_[side];
    const Version& other = versions_[1 - side];
    auto& metadata = own.described.metadata;
    if (!metadata || !other.described.metadata) continue;
    if (!metadata->is_present && other.described.metadata->is_present &&
        have_same_shapes(own.described.outputs, other.described.outputs)) {
      metadata = other.described.metadata;
      metadata->inputs[0].normalization = normalizations[side];
      own.described.file = other.described.file;  // It has the labels.
      report_.notes.push_back(concat(own.name, " has no metadata, and takes that of ", other.name));
    }
    if (!normalizations[side] && normalizations[1 - side] && takes_reals(own.described.inputs[0])) {
      metadata->inputs[0].normalization = normalizations[1 - side];
      report_.notes.push_back(
          concat(own.name, " does not say how pixels are normalized, and takes ",
                 describe_normalization(*normalizations[1 - side]), " from ", other.name));
    }
  }
}

Outcome<> ModelComparison::pair_outputs() {
  const std::span<const TensorInfo> a = versions_[0].described.outputs;
  const std::span<const TensorInfo> b = versions_[1].described.outputs;
  bool fits = a.size() == b.size();
  if (fits) counterparts_ = counterparts_of(a, b);
  for (std::size_t k = 0; fits && k < a.size(); ++k) {
    fits = a[k].shape.elements() == b[counterparts_[k]].shape.elements();
  }
  if (fits) return {};
  const auto shapes = [](std::span<const TensorInfo> outputs) {
    return join(outputs, ", ", [](const TensorInfo& output) { return output.shape; });
  };
  return refusal("these are not two versions of one model: ", versions_[0].name, " gives ",
                 shapes(a), ", but ", versions_[1].name, " gives ", shapes(b));
}

Outcome<ModelComparison> ModelComparison::create(std::array<Version, 2> versions,
                                                 const std::filesystem::path& folder,
                                                 const Preprocessing& preprocessing,
                                                 const ReadingOptions& reading) {
  for (const Version& version : versions) {
    if (version.described.inputs.size() == 1) continue;
    return refusal("a comparison needs models with one input, but ", version.name, " has ",
                   version.described.inputs.size());
  }
  ModelComparison comparison(std::move(versions), preprocessing);
  PLUMB_TRY(comparison.pair_outputs());
  comparison.share_descriptions();
  ReadingOptions options = reading;
  for (const Version& version : comparison.versions_) {
    Outcome<Predictor> predictor = Predictor::create(version.described, version.compiled, options);
    if (!predictor) return refusal(version.name, ": ", predictor.error().message());
    comparison.predictors_.push_back(std::move(*predictor));
    Outcome<InputFolder> inputs = list_inputs(folder, version.described, preprocessing);
    if (!inputs) return refusal(version.name, ": ", inputs.error().message());
    comparison.inputs_ = std::move(*inputs);
    // The second version reads the counterparts of the outputs that the first does.
    if (options.selected.empty()) {
      options.selected = comparison.counterparts_;
    } else {
      for (std::size_t& position : options.selected) position = comparison.counterparts_[position];
    }
  }
  return comparison;
}

Outcome<> ModelComparison::add_predictions(const std::filesystem::path& file, const Prediction& a,
                                           const Prediction& b) {
  if (a.windows && a.windows->size() != b.windows->size()) {
    return refusal("the models cut ", file.string(), " into different windows");
  }
  ++report_.files;
  if (!a.detections) report_.outputs.resize(a.outputs.size());
  for (std::size_t k = 0; k < report_.outputs.size(); ++k) {
    const std::size_t other = counterparts_[k];
    report_.outputs[k].add(real_values(a.tensors[k], a.outputs[k]),
                           real_values(b.tensors[other], b.outputs[other]));
  }
  const std::optional<Agreement> agreement = agreement_of(a, b);
  if (!agreement) return {};
  if (!report_.agreement) report_.agreement = Agreement{agreement->unit};
  report_.agreement->agreed += agreement->agreed;
  report_.agreement->compared += agreement->compared;
  if (agreement->share() < 1) report_.disagreements.emplace_back(file, *agreement);
  return {};
}

Outcome<> ModelComparison::add(std::size_t position) {
  const std::filesystem::path& path = inputs_.files[position];
  PLUMB_TRY_VALUE(file, read_listed_file(path));
  Sample sample;
  std::vector<Prediction> predictions;
  for (std::size_t side = 0; side < 2; ++side) {
    const DescribedModel& model = versions_[side].described;
    const auto failure = [&](const LoadError& error) {
      return refusal("cannot run ", versions_[side].name, " on ", path.string(), ": ",
                     error.message());
    };
    Outcome<InputValue> input = decode_input(file, model, 0, model.inputs[0], preprocessing_);
    if (!input) return failure(input.error());
    Outcome<Prediction> prediction = predictors_[side].predict({&input->bytes, 1}, input->original);
    if (!prediction) return failure(prediction.error());
    predictions.push_back(std::move(*prediction));
    sample[side] = std::move(input->bytes);
  }
  PLUMB_TRY(add_predictions(path, predictions[0], predictions[1]));
  if (samples_.size() * inputs_.files.size() <= position * kMaxLayerSamples) {
    samples_.push_back(std::move(sample));
  }
  return {};
}

Outcome<ComparisonReport> ModelComparison::finish(double seconds) {
  if (samples_.empty()) return refusal("the models could run on none of the files");
  for (std::size_t side = 0; side < 2; ++side) {
    PLUMB_TRY_VALUE(runner, predictors_[side].runner());
    PLUMB_TRY_VALUE(profile, runner->profile({&samples_[0][side], 1}, seconds));
    report_.profiles[side] = std::move(profile);
  }
  // What has been measured stands without the layers.
  if (Outcome<LayerLosses> layers = measure_layer_losses(versions_, samples_)) {
    report_.layers = std::move(*layers);
    report_.layer_samples = samples_.size();
  } else {
    report_.notes.push_back(concat("the layers could not be measured: ", layers.error().message()));
  }
  std::ranges::stable_sort(report_.disagreements, {},
                           [](const auto& file) { return file.second.share(); });
  return report_;
}

}  // namespace plumb::tasks
