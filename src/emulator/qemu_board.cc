#include "emulator/qemu_board.h"

#include <algorithm>
#include <span>

#include "core/check.h"
#include "emulator/board_protocol.h"

namespace plumb::emulator {
namespace {

// As in the linker scripts.
constexpr std::size_t kRamBytes = 16 << 20;
constexpr std::size_t kConstantMemoryBytes = 4 << 20;

// On the MPS2 boards the code shares that memory, and this much is left for it.
constexpr std::size_t kCodeBytes = 128 << 10;

// A generous bound on one layer's rows in the exported tables.
constexpr std::size_t kMaxTableBytesPerLayer = 256;

struct Core {
  Target target;
  const char* machine;
  std::size_t constant_bytes;
  const char* fpu_flag;  // Null if the core's name says enough.
};

// One for each target that is a microcontroller.
constexpr Core kCores[] = {
    {Target::cortex_m4, "mps2-an386", kConstantMemoryBytes - kCodeBytes, "-mfpu=fpv4-sp-d16"},
    {Target::cortex_m7, "mps2-an500", kConstantMemoryBytes - kCodeBytes, "-mfpu=fpv5-d16"},
    {Target::cortex_m55, "mps3-an547", kConstantMemoryBytes, nullptr},
};

std::size_t max_table_bytes(const Program& program) {
  std::size_t bytes = program.layers.size() * kMaxTableBytesPerLayer;
  for (const Step& step : program.steps) {
    if (step.is_chain()) bytes += std::span(step.schedules[0]).size_bytes();
  }
  return bytes;
}

}  // namespace

Board Board::of(Target target) {
  platform::CommandLine flags = {concat("-mcpu=", target), "-mthumb", "-mfloat-abi=hard"};
  const Core* const core = std::ranges::find(kCores, target, &Core::target);
  PLUMB_DCHECK(core != std::end(kCores));
  if (core->fpu_flag != nullptr) flags.emplace_back(core->fpu_flag);
  return {core->machine, core->constant_bytes, flags};
}

Outcome<> Board::check_fit(const Program& program) const {
  const auto too_large = [&](const char* what, std::size_t needed, std::size_t room,
                             const char* advice) {
    return refusal("the model needs ", grouped(static_cast<std::int64_t>(needed)), " bytes of ",
                   what, ", and QEMU's ", machine, " board has room for ",
                   grouped(static_cast<std::int64_t>(room)), "; ", advice);
  };
  const std::size_t constants = program.constants.size() + max_table_bytes(program);
  if (constants > constant_bytes) {
    return too_large("constants", constants, constant_bytes,
                     "use a smaller or an int8 model, or `plumb export` it for a larger board");
  }
  if (const std::size_t ram = program.arena_bytes + program.state_bytes;
      ram > kRamBytes - kRunnerRamBytes) {
    return too_large(program.state_bytes == 0 ? "arena" : "arena and state", ram,
                     kRamBytes - kRunnerRamBytes,
                     "try --prefer memory or a smaller --shape, or `plumb export` it for a larger "
                     "board");
  }
  return {};
}

platform::CommandLine Board::qemu_command(const char* image, bool counts_instructions) const {
  platform::CommandLine command = {kQemu, "-M", machine, "-kernel", image};
  for (const char* unused : {"-monitor", "-serial", "-display"}) {
    command.insert(command.end(), {unused, "none"});
  }
  command.insert(command.end(), {"-semihosting-config", "enable=on,target=native"});
  // The board's clock then advances by 2^7 ns for each instruction, as boards/board.cc expects.
  if (counts_instructions)
    command.insert(command.end(), {"-icount", "shift=7,align=off,sleep=off"});
  return command;
}

}  // namespace plumb::emulator
