// The board that QEMU has for each Cortex-M core.
#pragma once

#include <cstddef>

#include "platform/process.h"
#include "program/program.h"

namespace plumb::emulator {

inline constexpr const char* kQemu = "qemu-system-arm";

struct Board {
  const char* machine;               // QEMU's name, and that of its linker script in boards/.
  std::size_t constant_bytes;        // The room for a model's constants and tables.
  platform::CommandLine core_flags;  // What a compiler needs to know of the core.

  static Board of(Target target);

  // Refuses a program that needs more memory than the board has, with advice.
  [[nodiscard]] Outcome<> check_fit(const Program& program) const;

  // Runs the image, which reaches the files of QEMU's folder through semihosting.
  [[nodiscard]] platform::CommandLine qemu_command(const char* image,
                                                   bool counts_instructions) const;
};

}  // namespace plumb::emulator
