// Decodes a recording, and converts it to one channel at 16 kHz.
#include <utility>

#include "fuzz/fuzzer.h"
#include "tasks/sounds/converted_sound.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  auto file = tasks::SoundFile::open({data, size});
  if (!file) return 0;
  fuzz::require(file->format().sample_rate > 0 && file->format().channels > 0,
                "a recording has a rate and a channel");
  auto sound = tasks::ConvertedSound::open(std::move(*file), {16'000, 1});
  constexpr std::size_t kFrames = 1000;
  bool has_ended = false;
  for (int window = 0; sound && window < 4; ++window) {
    const auto samples = sound->read(kFrames);
    if (!samples) break;
    fuzz::require(samples->size() <= (has_ended ? 0 : kFrames), "only the last window is short");
    has_ended = samples->size() < kFrames;
  }
  return 0;
}
