#include "tasks/inputs/sound_input.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/bytes.h"
#include "core/dtype.h"
#include "tasks/inputs/pixel_values.h"
#include "tasks/sounds/converted_sound.h"

namespace plumb::tasks {
namespace {

using formats::TensorContent;
using formats::TensorMetadata;

constexpr std::uint32_t kMaxChannels = 64;

Outcome<int> choose_sample_rate(const DescribedModel& model, const Preprocessing& preprocessing) {
  constexpr const char* kAdvice = "give --sample-rate, with the rate that it was trained on";
  if (preprocessing.sample_rate) return *preprocessing.sample_rate;
  if (!model.metadata) return refusal(model.metadata.error().message(), "; ", kAdvice);
  const std::uint32_t rate = model.metadata->inputs[0].sample_rate;
  if (rate == 0) return refusal("the model does not say what sample rate it takes; ", kAdvice);
  if (rate > kMaxSampleRate) {
    return refusal("the model's metadata asks for ", grouped(rate), " Hz; ", kAdvice);
  }
  return static_cast<int>(rate);
}

// A waveform has one long axis. The channels of a frame are next to each other, on that axis or on
// a last one of their own.
Outcome<std::size_t> count_window_frames(const Shape& shape, std::uint32_t channels) {
  std::vector<std::int64_t> axes(shape.begin(), shape.end());
  std::erase(axes, 1);
  if (axes.empty()) {
    return refusal(
        "the model takes a single sample. If its length is open, choose one with --shape");
  }
  const bool fits = axes.size() == 1 || (axes.size() == 2 && axes[1] == channels);
  if (!fits || channels > kMaxChannels || shape.elements() == 0 ||
      shape.elements() % channels != 0) {
    return refusal("the model takes ", shape, ", which is not a waveform of ",
                   counted(channels, "channel"),
                   ". If it takes features, such as a spectrogram, give them as a .npy file");
  }
  return shape.elements() / channels;
}

// Sets how samples are stored.
Outcome<> choose_sample_values(const TensorMetadata& stated, SoundInput& input) {
  // With fewer steps than this from silence to full scale, the input is not meant for samples.
  constexpr float kMinLevels = 8;
  TensorInfo& tensor = input.tensor;
  if (tensor.type == DType::int16 && (tensor.scale == 0 || tensor.scale == 1)) {
    tensor.scale = 1;
    input.gain = static_cast<float>(-range_of(DType::int16).min);
    input.steps.emplace_back("stored the samples as 16-bit integers");
    return {};
  }
  if (stated.normalization) {
    const auto& [mean, deviation] = *stated.normalization;
    if (mean.size() != 1 || deviation.size() != 1) {
      return refusal("the model's metadata normalizes each channel apart, which Plumb cannot do");
    }
    input.gain = 1 / deviation[0];
    input.offset = -mean[0] / deviation[0];
    input.steps.push_back(concat("normalized to ",
                                 describe_normalization(*stated.normalization, "sample"),
                                 " (by the model's metadata)"));
  }
  if (is_float(tensor.type)) return {};
  if (!takes_reals(tensor) || real_range(tensor).min >= input.offset ||
      tensor.scale * kMinLevels > std::abs(input.gain)) {
    return refusal("the model takes ", runtime::describe_type(tensor),
                   ", which cannot hold samples from -1 to 1. If it takes features, such as a "
                   "spectrogram, give them as a .npy file");
  }
  input.steps.push_back(describe_quantizing(tensor, false));
  return {};
}

}  // namespace

Outcome<SoundInput> SoundInput::create(const DescribedModel& model,
                                       const Preprocessing& preprocessing) {
  if (model.inputs.size() != 1) {
    return refusal("a recording needs a model with one input, but this has ", model.inputs.size(),
                   ", and does not say how the others change from one window to the next");
  }
  const TensorMetadata stated = model.metadata ? model.metadata->inputs[0] : TensorMetadata();
  if (stated.content == TensorContent::image) return refusal("the model takes a picture");
  const std::uint32_t channels = std::max<std::uint32_t>(stated.audio_channels, 1);
  PLUMB_TRY_VALUE(frames, count_window_frames(model.inputs[0].shape, channels));
  SoundInput input = {.tensor = model.inputs[0], .window_frames = frames};
  PLUMB_TRY(choose_sample_values(stated, input));
  PLUMB_TRY_VALUE(rate, choose_sample_rate(model, preprocessing));
  input.format = {rate, static_cast<int>(channels)};
  input.steps.insert(
      input.steps.begin(),
      concat("cut into windows of ", static_cast<double>(frames) / rate, " s at ", grouped(rate),
             " Hz (by ", preprocessing.sample_rate ? "--sample-rate" : "the model's metadata",
             "), with silence after the end"));
  return input;
}

Outcome<InputValue> SoundInput::convert(const SharedBytes& file) const {
  PLUMB_TRY_VALUE(sound, SoundFile::open(file.bytes));
  const SoundFormat own = sound.format();
  const double windows = static_cast<double>(sound.stated_frames()) / own.sample_rate *
                         format.sample_rate / static_cast<double>(window_frames);
  InputValue value;
  value.original.recording = std::make_shared<const Recording>(
      file, *this, static_cast<std::size_t>(std::clamp<double>(std::ceil(windows), 1, kMaxBytes)));
  const auto keep = [&](SoundWindow window) -> Outcome<> {
    value.bytes = std::move(window.bytes);
    return {};
  };
  PLUMB_TRY(value.original.recording->for_each_window(keep, 1));
  if (value.bytes.empty()) return refusal("the recording is empty");
  if (own.channels != format.channels) {
    value.steps.push_back(
        concat("mixed from ", counted(own.channels, "channel"), " to ", format.channels));
  }
  if (own.sample_rate != format.sample_rate) {
    value.steps.push_back(concat("resampled from ", grouped(own.sample_rate), " Hz"));
  }
  value.steps.insert(value.steps.end(), steps.begin(), steps.end());
  return value;
}

Outcome<> Recording::for_each_window(const std::function<Outcome<>(SoundWindow)>& take,
                                     std::size_t max_windows) const {
  PLUMB_TRY_VALUE(file, SoundFile::open(file_.bytes));
  PLUMB_TRY_VALUE(sound, ConvertedSound::open(std::move(file), input_.format));
  const std::size_t channels = input_.format.channels;
  const auto seconds = [&](std::size_t frames) {
    return static_cast<double>(frames) / input_.format.sample_rate;
  };
  for (std::size_t index = 0; index < max_windows; ++index) {
    PLUMB_TRY_VALUE(samples, sound.read(input_.window_frames));
    if (samples.empty()) break;
    const std::size_t start = index * input_.window_frames;
    SoundWindow window = {seconds(start), seconds(start + samples.size() / channels)};
    samples.resize(input_.window_frames * channels);
    for (float& sample : samples) {
      sample = sample * input_.gain + input_.offset;
      // Resampling can overflow on samples that are far beyond full scale.
      if (std::isnan(sample)) return refusal("the recording is far too loud");
    }
    store_reals(samples, input_.tensor, window.bytes);
    PLUMB_TRY(take(std::move(window)));
  }
  return {};
}

}  // namespace plumb::tasks
