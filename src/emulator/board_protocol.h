// What the emulated runner and emulator/boards/model_runner.cc tell each other, as files in QEMU's
// folder.
#pragma once

#include <cstdint>

namespace plumb::emulator {

inline constexpr const char* kRequestFile = "request.bin";     // A BoardRequest.
inline constexpr const char* kArenaBeforeFile = "before.bin";  // The whole arena, inputs included.
inline constexpr const char* kArenaAfterFile = "after.bin";
inline constexpr const char* kStateBeforeFile = "state_before.bin";  // Unless the run resets it.
inline constexpr const char* kStateAfterFile = "state_after.bin";
inline constexpr const char* kReportFile = "report.bin";       // A BoardReport.
inline constexpr const char* kLayerCountsFile = "layers.bin";  // A LayerCount for each.

// What the runner keeps of a board's RAM, for guards and counts.
inline constexpr std::uint32_t kRunnerRamBytes = 1 << 20;

struct BoardRequest {
  std::uint32_t arena_bytes = 0;
  std::uint32_t layers = 0;
  std::uint32_t counts = 0;  // Whether to count instructions.
  std::uint32_t state_bytes = 0;
  std::uint32_t resets = 0;  // Whether the run starts from the initial state.
};

struct BoardReport {
  std::uint64_t instructions = 0;
  std::uint32_t stack_bytes = 0;
  std::uint32_t result = 0;  // What the model's function returned.
};

struct LayerCount {
  std::uint64_t instructions = 0;
  std::uint64_t calls = 0;
};

}  // namespace plumb::emulator
