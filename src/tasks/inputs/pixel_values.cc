#include "tasks/inputs/pixel_values.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/dtype.h"
#include "ops/framework/definition.h"
#include "runtime/compile.h"
#include "tasks/inputs/conventions.h"
#include "tasks/inputs/input_value.h"

namespace plumb::tasks {
namespace {

using formats::Normalization;

constexpr const char* kFlagAdvice = "give --mean and --std";

// Each pixel's byte, less `offset`.
PixelValues tabulate_bytes(int offset, int channels, std::string_view source) {
  runtime::Bytes table(kPixelValues);
  for (int pixel = 0; pixel < kPixelValues; ++pixel) {
    table[pixel] = static_cast<std::byte>(pixel - offset);
  }
  const std::string step =
      offset == 0 ? "stored the pixels' bytes as they are" : concat("stored pixel - ", offset);
  return {std::vector(channels, table), {concat(step, " (", source, ")")}};
}

// Black becomes the min of the 8-bit type, and white its max.
PixelValues tabulate_whole_range(DType type, int channels, std::string_view source) {
  return tabulate_bytes(-range_of(type).min, channels, source);
}

bool is_uniform(const std::vector<float>& values) {
  return std::ranges::count(values, values[0]) == std::ssize(values);
}

Outcome<> check_value_count(std::string_view name, const std::vector<float>& values, int channels) {
  if (values.size() == 1 || std::ssize(values) == channels) return {};
  return refusal(name, " has ", values.size(), " values, but the input has ",
                 counted(channels, "channel"));
}

// The tensor takes real values, and the normalization suits the channels.
PixelValues tabulate_reals(const Normalization& normalization, const TensorInfo& tensor,
                           int channels, std::string_view source) {
  const auto& [means, deviations] = normalization;
  PixelValues values = {.normalization = normalization};
  std::size_t clamped = 0;
  for (int channel = 0; channel < channels; ++channel) {
    std::vector<float> reals(kPixelValues);
    for (int pixel = 0; pixel < kPixelValues; ++pixel) {
      reals[pixel] = (static_cast<float>(pixel) - means[channel % means.size()]) /
                     deviations[channel % deviations.size()];
    }
    clamped += store_reals(reals, tensor, values.tables.emplace_back());
  }
  const RealRange range = real_range(normalization);
  values.steps = {concat("normalized to ", describe_normalization(normalization), ", from ",
                         range.min, " to ", range.max, " (", source, ")")};
  if (!is_float(tensor.type)) values.steps.push_back(describe_quantizing(tensor, clamped != 0));
  return values;
}

// Whether quantizing undoes the normalization, so that an 8-bit input is meant to hold the pixels
// themselves. The two rarely cancel exactly: -1 to 1 has no integer for its middle, and the scale
// is 1/128 as often as 1/127.5. Computing both would move half of the pixels by one.
bool cancels_out(const Normalization& normalization, const TensorInfo& tensor) {
  constexpr double kMaxSteps = 1.5;  // One for the scale, and a half for rounding the zero point.
  const RealRange pixels = real_range(normalization);
  const RealRange stored = real_range(tensor);
  return is_8bit(tensor.type) && is_uniform(normalization.mean) &&
         is_uniform(normalization.deviation) && normalization.deviation[0] > 0 &&
         std::abs(pixels.min - stored.min) <= kMaxSteps * tensor.scale &&
         std::abs(pixels.max - stored.max) <= kMaxSteps * tensor.scale;
}

// For a normalization that the model itself states.
PixelValues tabulate_stated(const Normalization& normalization, const TensorInfo& tensor,
                            int channels, std::string_view source) {
  if (!cancels_out(normalization, tensor))
    return tabulate_reals(normalization, tensor, channels, source);
  const RealRange range = real_range(normalization);
  PixelValues values = tabulate_whole_range(
      tensor.type, channels, concat("they stand for ", range.min, " to ", range.max, ", ", source));
  values.normalization = normalization;
  return values;
}

// torchvision's statistics are for pixels of 0 to 1. Applied to 0 to 255 they would give values in
// the hundreds, on which no model was trained.
Outcome<> check_units(const Normalization& normalization) {
  const auto is_fraction = [](float value) { return value > 0 && value < 1; };
  if (!std::ranges::all_of(normalization.mean, is_fraction) ||
      !std::ranges::all_of(normalization.deviation, is_fraction)) {
    return {};
  }
  const auto scaled = [](float value) { return concat(value * (kPixelValues - 1.0)); };
  return refusal(
      "--mean and --std are in units of 0 to 255, but these are for 0 to 1; give --mean ",
      join(normalization.mean, ",", scaled), " --std ", join(normalization.deviation, ",", scaled));
}

Outcome<PixelValues> from_flags(const Preprocessing& flags, const TensorInfo& tensor,
                                int channels) {
  if (flags.raw) {
    if (is_8bit(tensor.type)) return tabulate_bytes(0, channels, "by --raw-pixels");
    return refusal("--raw-pixels is for an 8-bit input, but the model takes ", tensor.type);
  }
  Normalization normalization;
  if (!flags.mean.empty()) normalization.mean = flags.mean;
  if (!flags.deviation.empty()) normalization.deviation = flags.deviation;
  PLUMB_TRY(check_value_count("--mean", normalization.mean, channels));
  PLUMB_TRY(check_value_count("--std", normalization.deviation, channels));
  PLUMB_TRY(check_units(normalization));
  return tabulate_reals(normalization, tensor, channels, "by --mean and --std");
}

Outcome<PixelValues> from_metadata(const Normalization& normalization, const TensorInfo& tensor,
                                   int channels) {
  // With fewer levels than this, little of a picture is left, so the metadata cannot be right.
  constexpr std::size_t kMinLevels = 8;
  for (const std::vector<float>* values : {&normalization.mean, &normalization.deviation}) {
    const Outcome<> fits =
        check_value_count("the normalization in the model's metadata", *values, channels);
    if (!fits) return refusal(fits.error().message(), "; ", kFlagAdvice);
  }
  PixelValues values = tabulate_stated(normalization, tensor, channels, "by the model's metadata");
  const std::vector<double> stored = runtime::stored_values(tensor.type, values.tables[0]);
  const std::size_t levels = std::set(stored.begin(), stored.end()).size();
  if (levels >= kMinLevels) return values;
  return refusal("the model's metadata asks for ", describe_normalization(normalization),
                 ", but the input's quantization leaves only ", levels, " of the ", kPixelValues,
                 " pixel values apart; ", kFlagAdvice, ", or --raw-pixels for an 8-bit input");
}

// The input, if it is quantized, and each quantized tensor that holds the same values.
std::vector<TensorInfo> quantized_forms(const Graph& graph, std::size_t input) {
  std::vector<TensorId> forms = {graph.inputs[input]};
  std::set<TensorId> is_form = {forms[0]};
  for (const Node& node : graph.nodes) {
    const bool keeps_values = ops::definition_of(node.op).traits.keeps_values;
    if (!keeps_values || node.outputs.empty() || !is_form.contains(node.input(0))) continue;
    forms.push_back(node.outputs[0]);
    is_form.insert(node.outputs[0]);
  }
  std::erase_if(forms, [&](TensorId id) { return graph.tensors[id].quant.per_channel(); });
  std::vector<TensorInfo> tensors = runtime::describe_tensors(graph, forms);
  std::erase_if(tensors,
                [](const TensorInfo& form) { return is_float(form.type) || !takes_reals(form); });
  return tensors;
}

Outcome<PixelValues> from_quantization(const DescribedModel& model, std::size_t input,
                                       int channels) {
  const TensorInfo& tensor = model.inputs[input];
  const std::vector<TensorInfo> forms = quantized_forms(model.graph, input);
  for (const TensorInfo& form : forms) {
    if (const std::optional<Normalization> found = recognize_convention(form, channels)) {
      return tabulate_stated(*found, tensor, channels, "by the model's quantization");
    }
  }
  std::string choices = list_conventions(channels);
  if (!forms.empty()) {
    const RealRange range = real_range(forms[0]);
    const double deviation = (kPixelValues - 1) / (range.max - range.min);
    choices += concat("\nThe input is quantized for ", range.min, " to ", range.max,
                      ", which does not single out one of these. To spread the pixels over that "
                      "range, give --mean ",
                      0 - range.min * deviation, " --std ", deviation);
  }
  return refusal(
      "the model does not say how its pixels are normalized. Give the flags for the "
      "range that it was trained on; the usual ones are:",
      choices);
}

}  // namespace

std::string describe_normalization(const Normalization& normalization, std::string_view value) {
  const auto describe = [](const std::vector<float>& values) {
    return is_uniform(values) ? concat(values[0]) : concat("[", join(values, ", "), "]");
  };
  return concat("(", value, " - ", describe(normalization.mean), ") / ",
                describe(normalization.deviation));
}

Outcome<PixelValues> choose_pixel_values(const DescribedModel& model, std::size_t input,
                                         int channels, const Preprocessing& preprocessing) {
  const TensorInfo& tensor = model.inputs[input];
  if (!takes_reals(tensor) && !preprocessing.raw) {
    if (!is_8bit(tensor.type) || preprocessing.normalizes()) {
      return refusal("the model takes ", tensor.type,
                     " without a scale, so pixels cannot be normalized for it");
    }
    // Such a model converts the pixels itself.
    return tabulate_whole_range(tensor.type, channels, "the input has 8 bits and no scale");
  }
  if (preprocessing.raw || preprocessing.normalizes())
    return from_flags(preprocessing, tensor, channels);
  if (!model.metadata) return refusal(model.metadata.error().message(), "; ", kFlagAdvice);
  if (const auto& stated = model.metadata->inputs[input].normalization) {
    return from_metadata(*stated, tensor, channels);
  }
  return from_quantization(model, input, channels);
}

}  // namespace plumb::tasks
