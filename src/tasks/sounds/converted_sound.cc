#include "tasks/sounds/converted_sound.h"

#include <samplerate.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "platform/interrupt.h"

namespace plumb::tasks {
namespace {

// How many frames are decoded, or resampled, in one call.
constexpr std::size_t kPieceFrames = 4096;

double rate_ratio(SoundFormat from, SoundFormat to) {
  return static_cast<double>(to.sample_rate) / from.sample_rate;
}

LoadError resampler_failure(int code) { return refusal("cannot resample: ", src_strerror(code)); }

}  // namespace

ConvertedSound::ConvertedSound(SoundFile file, SoundFormat wanted, Resampler resampler)
    : file_(std::move(file)), wanted_(wanted), resampler_(std::move(resampler)) {}

Outcome<ConvertedSound> ConvertedSound::open(SoundFile file, SoundFormat wanted) {
  Resampler resampler(nullptr, src_delete);
  if (file.format().sample_rate != wanted.sample_rate) {
    if (src_is_valid_ratio(rate_ratio(file.format(), wanted)) == 0) {
      return refusal("its rate of ", grouped(file.format().sample_rate),
                     " Hz is too far from the model's ", grouped(wanted.sample_rate),
                     " Hz to resample");
    }
    int error = 0;
    resampler.reset(src_new(SRC_SINC_MEDIUM_QUALITY, wanted.channels, &error));
    if (!resampler) return resampler_failure(error);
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

// The resampler holds back the frames that its filter still needs, until it hears of the end.
Outcome<> ConvertedSound::resample(std::span<const float> samples) {
  const long channels = wanted_.channels;
  const float nothing =
      0;  // It gives up the last frames only if it has an input, even an empty one.
  std::vector<float> piece(kPieceFrames * channels);
  SRC_DATA data = {.data_out = piece.data(),
                   .output_frames = kPieceFrames,
                   .end_of_input = has_ended_ ? 1 : 0,
                   .src_ratio = rate_ratio(file_.format(), wanted_)};
  do {
    data.data_in = samples.empty() ? &nothing : samples.data();
    data.input_frames = std::ssize(samples) / channels;
    if (const int error = src_process(resampler_.get(), &data)) return resampler_failure(error);
    ready_.insert(ready_.end(), piece.begin(), piece.begin() + data.output_frames_gen * channels);
    samples = samples.subspan(data.input_frames_used * channels);
  } while (!samples.empty() || data.output_frames_gen != 0);
  return {};
}

Outcome<> ConvertedSound::convert_next_piece() {
  PLUMB_TRY(platform::check_interrupt());
  std::vector<float> piece(kPieceFrames * file_.format().channels);
  PLUMB_TRY_VALUE(decoded, file_.read(piece));
  has_ended_ = decoded.empty();
  const std::vector<float> samples = with_wanted_channels(decoded);
  if (resampler_) return resample(samples);
  ready_.insert(ready_.end(), samples.begin(), samples.end());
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
