// Reads a sound file at another rate and with other channels.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "tasks/sounds/sound_file.h"

struct SRC_STATE_tag;  // NOLINT(readability-identifier-naming): the name is libsamplerate's.

namespace plumb::tasks {

// Where the numbers of channels differ, each new channel is the mean of all the file's. The rate is
// changed by libsamplerate. Memory does not grow with the length of the recording.
class ConvertedSound {
 public:
  static Outcome<ConvertedSound> open(SoundFile file, SoundFormat wanted);

  // The next `frames` frames, or fewer at the end.
  Outcome<std::vector<float>> read(std::size_t frames);

 private:
  using Resampler = std::unique_ptr<SRC_STATE_tag, SRC_STATE_tag* (*)(SRC_STATE_tag*)>;

  ConvertedSound(SoundFile file, SoundFormat wanted, Resampler resampler);
  [[nodiscard]] std::vector<float> with_wanted_channels(std::span<const float> samples) const;
  Outcome<> resample(std::span<const float> samples);
  Outcome<> convert_next_piece();

  SoundFile file_;
  SoundFormat wanted_;
  Resampler resampler_;       // Null if the rates are equal.
  std::vector<float> ready_;  // Converted samples, of which the first `taken_` have been read.
  std::size_t taken_ = 0;
  bool has_ended_ = false;
};

}  // namespace plumb::tasks
