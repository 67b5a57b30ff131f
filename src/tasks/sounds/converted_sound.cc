#include "tasks/sounds/converted_sound.h"

#include <speex/speex_resampler.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "platform/interrupt.h"

namespace plumb::tasks {
namespace {

// How many frames are decoded, or resampled, in one call.
constexpr std::size_t kPieceFrames = 4096;
// Of the two rates, neither may be more than this many times the other. The filter's length, or the
// amount of sound that a small file stands for, grows with the ratio.
constexpr std::int64_t kMaxRateRatio = 256;
// On SpeexDSP's scale of 0 to 10. A model hears all of its band, so the filter should be steep.
constexpr int kResamplerQuality = 8;

}  // namespace

ConvertedSound::ConvertedSound(SoundFile file, SoundFormat wanted, Resampler resampler)
    : file_(std::move(file)), wanted_(wanted), resampler_(std::move(resampler)) {}

Outcome<ConvertedSound> ConvertedSound::open(SoundFile file, SoundFormat wanted) {
  Resampler resampler(nullptr, speex_resampler_destroy);
  const int rate = file.format().sample_rate;
  if (std::max(rate, wanted.sample_rate) > kMaxRateRatio * std::min(rate, wanted.sample_rate)) {
    return refusal("its rate of ", grouped(rate), " Hz is too far from the model's ",
                   grouped(wanted.sample_rate), " Hz to resample");
  }
  if (rate != wanted.sample_rate) {
    int error = 0;
    resampler.reset(
        speex_resampler_init(wanted.channels, rate, wanted.sample_rate, kResamplerQuality, &error));
    if (!resampler) return refusal("cannot resample: ", speex_resampler_strerror(error));
    speex_resampler_skip_zeros(resampler.get());  // The filter would delay the sound.
  }
  return ConvertedSound(std::move(file), wanted, std::move(resampler));
}

std::vector<float> ConvertedSound::with_wanted_channels(std::span<const float> samples) const {
  const int channels = file_.format().channels;
  if (channels == wanted_.channels) return {samples.begin(), samples.end()};
  std::vector<float> mixed;
  for (; !samples.empty(); samples = samples.subspan(channels)) {
    const double total = std::accumulate(samples.begin(), samples.begin() + channels, 0.0);
    mixed.insert(mixed.end(), wanted_.channels, static_cast<float>(total / channels));
  }
  return mixed;
}

void ConvertedSound::resample(std::span<const float> samples) {
  const std::size_t channels = wanted_.channels;
  while (!samples.empty()) {
    auto used = static_cast<spx_uint32_t>(samples.size() / channels);
    spx_uint32_t made = kPieceFrames;
    const std::size_t end = ready_.size();
    ready_.resize(end + made * channels);
    speex_resampler_process_interleaved_float(resampler_.get(), samples.data(), &used, &ready_[end],
                                              &made);
    ready_.resize(end + made * channels);
    frames_out_ += made;
    samples = samples.subspan(used * channels);
  }
}

// The filter looks ahead, so it needs silence after the end to give up the last frames. What comes
// out past the end of the recording is dropped.
void ConvertedSound::finish_resampling() {
  const std::size_t channels = wanted_.channels;
  resample(
      std::vector<float>((speex_resampler_get_input_latency(resampler_.get()) + 1) * channels));
  const std::int64_t rate = file_.format().sample_rate;
  const std::int64_t frames = (frames_in_ * wanted_.sample_rate + rate - 1) / rate;
  const std::size_t excess = std::max<std::int64_t>(frames_out_ - frames, 0) * channels;
  ready_.resize(ready_.size() - std::min(excess, ready_.size()));
}

Outcome<> ConvertedSound::convert_next_piece() {
  PLUMB_TRY(platform::check_interrupt());
  std::vector<float> piece(kPieceFrames * file_.format().channels);
  PLUMB_TRY_VALUE(decoded, file_.read(piece));
  has_ended_ = decoded.empty();
  const std::vector<float> samples = with_wanted_channels(decoded);
  if (!resampler_) {
    ready_.insert(ready_.end(), samples.begin(), samples.end());
  } else if (has_ended_) {
    finish_resampling();
  } else {
    frames_in_ += std::ssize(samples) / wanted_.channels;
    resample(samples);
  }
  return {};
}

Outcome<std::vector<float>> ConvertedSound::read(std::size_t frames) {
  const std::size_t count = frames * wanted_.channels;
  if (ready_.size() - taken_ < count) {
    ready_.erase(ready_.begin(), ready_.begin() + static_cast<std::ptrdiff_t>(taken_));
    taken_ = 0;
    while (ready_.size() < count && !has_ended_) PLUMB_TRY(convert_next_piece());
  }
  const auto next = std::span(ready_).subspan(taken_, std::min(count, ready_.size() - taken_));
  taken_ += next.size();
  return std::vector(next.begin(), next.end());
}

}  // namespace plumb::tasks
