// The services of QEMU's MPS2 and MPS3 boards, through semihosting. None uses the heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The program's entry. Its result becomes QEMU's exit status.
int board_main();

namespace board {

inline constexpr int kFaultStatus = 99;

void print(const char* text);
[[noreturn]] void exit(int status);

// Files lie in QEMU's working directory. Reading returns the number of bytes read.
std::size_t read_file(const char* name, std::span<std::byte> bytes);
bool write_file(const char* name, std::span<const std::byte> bytes);

// Free-running counters: one of 100 Hz, and a fast one that wraps after about 1.3e9 instructions.
struct Instant {
  std::uint32_t hundredths;
  std::uint32_t ticks;
};
extern "C" const volatile Instant board_clock;

// These read the fast counter as near to the measured code as they can.
[[gnu::always_inline]] inline Instant start() {
  const Instant now = {board_clock.hundredths, board_clock.ticks};
  asm volatile("" ::: "memory");
  return now;
}
[[gnu::always_inline]] inline Instant stop() {
  asm volatile("" ::: "memory");
  const std::uint32_t ticks = board_clock.ticks;
  return {board_clock.hundredths, ticks};
}

// Exact under `-icount shift=7`.
std::uint64_t instructions_between(Instant first, Instant last);

// Whether a loop of known length counts right. A wrong clock would scale every figure silently.
bool counts_exactly(std::uint32_t rounds = 1000);

// The board's large RAM, past the program's own data.
std::span<std::byte> free_memory();

// The lowest word of the stack.
extern "C" std::uint32_t board_stack_limit[];

}  // namespace board
