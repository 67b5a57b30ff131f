// The program in which `plumb run`, `bench` and `verify` run an export named `model`. Every run
// also checks that the model stays within the arena that it states.
#include <cstring>

#include "board.h"
#include "emulator/board_protocol.h"

// Declared here, so that this file is the same for every model and compiles once.
extern "C" int model_run(void* arena);
extern "C" int model_run_observed(void* arena, void (*observer)(int, void*), void* context);

namespace {

using plumb::emulator::BoardReport;
using plumb::emulator::BoardRequest;

constexpr std::size_t kGuardBytes = 4096;
constexpr std::byte kGuard{0x5c};
constexpr std::uint32_t kStackPaint = 0x5ac3c35a;

[[noreturn]] void fail(const char* reason) {
  board::print(reason);
  board::exit(1);
}

void receive(const char* name, std::span<std::byte> bytes) {
  if (board::read_file(name, bytes) != bytes.size()) fail("cannot read a file from the host\n");
}

void send(const char* name, std::span<const std::byte> bytes) {
  if (!board::write_file(name, bytes)) fail("cannot write a file to the host\n");
}

[[gnu::noinline]] plumb::emulator::BoardReport run_whole(std::byte* arena) {
  volatile std::uint32_t* top;
  asm volatile("mov %0, sp" : "=r"(top));
  volatile std::uint32_t* deepest = board::board_stack_limit;
  for (auto* word = deepest; word < top; ++word) *word = kStackPaint;

  const board::Instant start = board::start();
  const int status = model_run(arena);
  const board::Instant stop = board::stop();

  while (deepest < top && *deepest == kStackPaint) ++deepest;
  return {.instructions = board::instructions_between(start, stop),
          .stack_bytes = (top - deepest) * sizeof *top,
          .met_bad_data = status != 0 ? 1U : 0U};
}

struct Stopwatch {
  std::uint64_t* layers;
  std::uint64_t own_cost;  // What a lap counts of calling and leaving `lap` itself.
  board::Instant start;
};

[[gnu::noinline]] void lap(int layer, void* context) {
  const board::Instant stop = board::stop();
  auto& stopwatch = *static_cast<Stopwatch*>(context);
  stopwatch.layers[layer] +=
      board::instructions_between(stopwatch.start, stop) - stopwatch.own_cost;
  stopwatch.start = board::start();
}

std::uint64_t cost_of_a_lap() {
  std::uint64_t laps[2] = {};
  Stopwatch stopwatch = {laps, 0, board::start()};
  lap(0, &stopwatch);
  lap(1, &stopwatch);
  return laps[1];
}

// Runs again, layer by layer.
void count_layers(std::span<std::byte> arena, std::span<std::uint64_t> layers) {
  if (!board::counts_exactly()) fail("this QEMU's clock does not count instructions as expected\n");
  receive(plumb::emulator::kArenaBeforeFile, arena);
  Stopwatch stopwatch = {layers.data(), cost_of_a_lap(), board::start()};
  model_run_observed(arena.data(), lap, &stopwatch);
  send(plumb::emulator::kLayerCountsFile, std::as_bytes(layers));
}

bool is_intact(std::span<const std::byte> guard) {
  bool intact = true;
  for (const std::byte byte : guard) intact = intact && byte == kGuard;
  return intact;
}

}  // namespace

int board_main() {
  plumb::emulator::BoardRequest request;
  receive(plumb::emulator::kRequestFile, std::as_writable_bytes(std::span(&request, 1)));
  const auto guarded = board::free_memory().first(request.arena_bytes + 2 * kGuardBytes);
  const auto arena = guarded.subspan(kGuardBytes, request.arena_bytes);
  std::memset(guarded.data(), std::to_integer<int>(kGuard), guarded.size());
  receive(plumb::emulator::kArenaBeforeFile, arena);

  const plumb::emulator::BoardReport report = run_whole(arena.data());
  if (!is_intact(guarded.first(kGuardBytes)) || !is_intact(guarded.last(kGuardBytes))) {
    fail("the model wrote outside its arena\n");
  }
  send(plumb::emulator::kArenaAfterFile, arena);

  if (request.counts != 0) {
    const auto counts = board::free_memory().last(request.layers * sizeof(std::uint64_t));
    count_layers(arena, {reinterpret_cast<std::uint64_t*>(counts.data()), request.layers});
  }
  send(plumb::emulator::kReportFile, std::as_bytes(std::span(&report, 1)));
  return 0;
}
