// Reads a sound file at another rate and with other channels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tasks/sounds/sound_file.h"

struct SpeexResamplerState_;  // NOLINT(readability-identifier-naming): the name is SpeexDSP's.

namespace plumb::tasks {

// Where the numbers of channels differ, each new channel is the mean of all the file's. The rate is
// changed by SpeexDSP. Memory does not grow with the length of the recording.
class ConvertedSound {
 public:
  static Outcome<ConvertedSound> open(SoundFile file, SoundFormat wanted);

  // The next `frames` frames, or fewer at the end.
  Outcome<std::vector<float>> read(std::size_t frames);

 private:
  using Resampler = std::unique_ptr<SpeexResamplerState_, void (*)(SpeexResamplerState_*)>;

  ConvertedSound(SoundFile file, SoundFormat wanted, Resampler resampler);
  [[nodiscard]] std::vector<float> with_wanted_channels(std::span<const float> samples) const;
  void resample(std::span<const float> samples);
  void finish_resampling();
  Outcome<> convert_next_piece();

  SoundFile file_;
  SoundFormat wanted_;
  Resampler resampler_;       // Null if the rates are equal.
  std::vector<float> ready_;  // Converted samples, of which the first `taken_` have been read.
  std::size_t taken_ = 0;
  // Frames that have gone into the resampler from the file, and that have come out.
  std::int64_t frames_in_ = 0;
  std::int64_t frames_out_ = 0;
  bool has_ended_ = false;
};

}  // namespace plumb::tasks
