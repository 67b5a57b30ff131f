// Turns recordings into a model's input.
//
// The input holds a waveform of a fixed length, which is called a window. A recording is cut into
// windows that neither overlap nor leave gaps, and its last one is filled up with silence.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tasks/inputs/input_value.h"
#include "tasks/inputs/preprocessing.h"
#include "tasks/model/described_model.h"
#include "tasks/sounds/sound_file.h"

namespace plumb::tasks {

// All that depends on the model and the options but not on the recording.
struct SoundInput {
  // A sample s, from -1 to 1, becomes the real value s * gain + offset in `tensor`.
  TensorInfo tensor = {};
  float gain = 1;
  float offset = 0;
  SoundFormat format = {};
  std::size_t window_frames = 0;
  std::vector<std::string> steps = {};  // For people.

  // For the model's sole input. A wrong rate gives wrong answers, so none is guessed.
  static Outcome<SoundInput> create(const DescribedModel& model,
                                    const Preprocessing& preprocessing);

  // The value has the first window, and the Recording that gives them all.
  [[nodiscard]] Outcome<InputValue> convert(const SharedBytes& file) const;
};

struct SoundWindow {
  double start_seconds = 0;
  double end_seconds = 0;  // Before any silence that was added.
  runtime::Bytes bytes = {};
};

// A sound file that is decoded only as its windows are asked for.
class Recording {
 public:
  Recording(SharedBytes file, SoundInput input, std::size_t stated_windows)
      : file_(std::move(file)), input_(std::move(input)), stated_windows_(stated_windows) {}

  // By the file's header, which may be wrong. It is at least 1.
  [[nodiscard]] std::size_t stated_windows() const { return stated_windows_; }

  // Calls `take` for each of the first `max_windows` windows in turn, until it fails.
  Outcome<> for_each_window(const std::function<Outcome<>(SoundWindow)>& take,
                            std::size_t max_windows = SIZE_MAX) const;

 private:
  SharedBytes file_;
  SoundInput input_;
  std::size_t stated_windows_;
};

}  // namespace plumb::tasks
