// Start-up code and semihosting. QEMU loads every section in place, into memory that is all zeros.
#include "board.h"

#include <cstring>

extern "C" {
// From the linker script.
extern std::byte board_stack_top[], board_free_begin[], board_free_end[], board_tick_ns[];
extern void (*const board_constructors_begin[])();
extern void (*const board_constructors_end[])();

void* __dso_handle = nullptr;  // NOLINT(bugprone-reserved-identifier): the C++ ABI names it.
}

namespace board {
namespace {

enum class Request : std::uint32_t {
  open = 0x01,
  close = 0x02,
  print = 0x04,
  write = 0x05,
  read = 0x06,
  exit = 0x20,
};

std::int32_t ask_host(Request request, const void* argument) {
  register auto result asm("r0") = static_cast<std::int32_t>(request);
  register const void* block asm("r1") = argument;
  asm volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
  return result;
}

std::uintptr_t word(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

// Returns the number of bytes moved.
std::size_t transfer(Request request, const char* name, std::span<const std::byte> bytes) {
  constexpr std::uintptr_t kReadBinary = 1;
  constexpr std::uintptr_t kWriteBinary = 5;
  const std::uintptr_t opening[] = {
      word(name), request == Request::read ? kReadBinary : kWriteBinary, std::strlen(name)};
  const std::int32_t file = ask_host(Request::open, opening);
  if (file < 0) return 0;
  const std::uintptr_t moving[] = {static_cast<std::uintptr_t>(file), word(bytes.data()),
                                   bytes.size()};
  const std::size_t left = ask_host(request, moving);
  ask_host(Request::close, &file);
  return bytes.size() - left;
}

[[noreturn]] void fault() {
  print("the processor faulted\n");
  exit(kFaultStatus);
}

[[noreturn]] void reset() {
  constexpr std::uintptr_t kCoprocessorAccess = 0xe000ed88;
  *reinterpret_cast<volatile std::uint32_t*>(kCoprocessorAccess) = 0xf << 20;
  asm volatile("dsb; isb" ::: "memory");
  for (const auto* call = board_constructors_begin; call != board_constructors_end; ++call) {
    (*call)();
  }
  exit(board_main());
}

// Faults that are not enabled, as none is here, become the hard fault.
struct VectorTable {
  const void* stack;
  void (*reset)();
  void (*non_maskable_interrupt)();
  void (*hard_fault)();
};

[[gnu::used, gnu::section(".vectors")]] const VectorTable kVectors = {board_stack_top, reset, fault,
                                                                      fault};

}  // namespace

void print(const char* text) { ask_host(Request::print, text); }

void exit(int status) {
  constexpr std::int32_t kApplicationExit = 0x20026;
  const std::int32_t reason[] = {kApplicationExit, status};
  ask_host(Request::exit, reason);
  __builtin_trap();
}

std::size_t read_file(const char* name, std::span<std::byte> bytes) {
  return transfer(Request::read, name, bytes);
}

bool write_file(const char* name, std::span<const std::byte> bytes) {
  return transfer(Request::write, name, bytes) == bytes.size();
}

std::uint64_t instructions_between(Instant first, Instant last) {
  constexpr std::uint64_t kInstructionNs = 128;
  constexpr std::uint32_t kHundredthNs = 10'000'000;
  const std::uint32_t tick_ns = word(board_tick_ns);
  // The slow counter says how often the fast one wrapped.
  const std::uint64_t about =
      std::uint64_t{last.hundredths - first.hundredths} * (kHundredthNs / tick_ns);
  const std::uint64_t ticks = about + static_cast<std::int32_t>(last.ticks - first.ticks - about);
  return (ticks * tick_ns + kInstructionNs / 2) / kInstructionNs;
}

bool counts_exactly(std::uint32_t rounds) {
  std::uint32_t left = rounds;
  Instant first = start();
  std::uint32_t ticks;
  asm volatile(R"(
      ldr   %[before], [%[counter]]
  1:  subs  %[left], #1
      bne   1b
      ldr   %[after], [%[counter]])"
               : [before] "=&r"(first.ticks), [after] "=r"(ticks), [left] "+&r"(left)
               : [counter] "r"(&board_clock.ticks)
               : "cc");
  return instructions_between(first, {stop().hundredths, ticks}) == std::uint64_t{2} * rounds + 1;
}

std::span<std::byte> free_memory() { return {board_free_begin, board_free_end}; }

}  // namespace board
