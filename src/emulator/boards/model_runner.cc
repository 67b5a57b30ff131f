// The program in which `plumb run`, `bench` and `verify` run an export named `model`. Every run
// also checks that the model stays within the arena and the state that it asks for.
#include <cstring>

#include "board.h"
#include "emulator/board_protocol.h"

// Declared here, so that this file has only two forms, each of which compiles once.
#if defined(MODEL_HAS_STATE)
extern "C" void model_reset(void* state);
extern "C" int model_run(void* arena, void* state);
extern "C" int model_run_observed(void* arena, void* state, void (*observer)(int, void*),
                                  void* context);
#else
extern "C" int model_run(void* arena);
extern "C" int model_run_observed(void* arena, void (*observer)(int, void*), void* context);

static void model_reset(void* /*state*/) {}
static int model_run(void* arena, void* /*state*/) { return model_run(arena); }
static int model_run_observed(void* arena, void* /*state*/, void (*observer)(int, void*),
                              void* context) {
  return model_run_observed(arena, observer, context);
}
#endif

namespace {

using plumb::emulator::BoardReport;
using plumb::emulator::BoardRequest;
using plumb::emulator::LayerCount;

constexpr std::size_t kGuardBytes = 4096;
constexpr std::size_t kAlignment = 64;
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

[[gnu::noinline]] plumb::emulator::BoardReport run_whole(std::byte* arena, std::byte* state) {
  volatile std::uint32_t* top;
  asm volatile("mov %0, sp" : "=r"(top));
  volatile std::uint32_t* deepest = board::board_stack_limit;
  for (auto* word = deepest; word < top; ++word) *word = kStackPaint;

  const board::Instant start = board::start();
  const int result = model_run(arena, state);
  const board::Instant stop = board::stop();

  while (deepest < top && *deepest == kStackPaint) ++deepest;
  return {.instructions = board::instructions_between(start, stop),
          .stack_bytes = (top - deepest) * sizeof *top,
          .result = static_cast<std::uint32_t>(result)};
}

struct Stopwatch {
  LayerCount* layers;
  std::uint64_t own_cost;  // What a lap counts of calling and leaving `lap` itself.
  board::Instant start;
};

[[gnu::noinline]] void lap(int layer, void* context) {
  const board::Instant stop = board::stop();
  auto& stopwatch = *static_cast<Stopwatch*>(context);
  ++stopwatch.layers[layer].calls;
  stopwatch.layers[layer].instructions +=
      board::instructions_between(stopwatch.start, stop) - stopwatch.own_cost;
  stopwatch.start = board::start();
}

std::uint64_t cost_of_a_lap() {
  LayerCount laps[2] = {};
  Stopwatch stopwatch = {laps, 0, board::start()};
  lap(0, &stopwatch);
  lap(1, &stopwatch);
  return laps[1].instructions;
}

void prepare_run(const BoardRequest& request, std::span<std::byte> arena,
                 std::span<std::byte> state) {
  receive(plumb::emulator::kArenaBeforeFile, arena);
  if (request.resets != 0) {
    model_reset(state.data());
  } else if (!state.empty()) {
    receive(plumb::emulator::kStateBeforeFile, state);
  }
}

// Runs again, layer by layer.
void count_layers(std::byte* arena, std::byte* state, std::span<LayerCount> layers) {
  if (!board::counts_exactly()) fail("this QEMU's clock does not count instructions as expected\n");
  Stopwatch stopwatch = {layers.data(), cost_of_a_lap(), board::start()};
  model_run_observed(arena, state, lap, &stopwatch);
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
  // A guard lies before the arena, between it and the state, and after that.
  const std::size_t arena_end = kGuardBytes + request.arena_bytes;
  const std::size_t state_start = (arena_end + kGuardBytes) / kAlignment * kAlignment;
  const auto guarded = board::free_memory().first(state_start + request.state_bytes + kGuardBytes);
  const auto arena = guarded.subspan(kGuardBytes, request.arena_bytes);
  const auto state = guarded.subspan(state_start, request.state_bytes);
  std::memset(guarded.data(), std::to_integer<int>(kGuard), guarded.size());
  prepare_run(request, arena, state);

  const BoardReport report = run_whole(arena.data(), state.data());
  if (!is_intact(guarded.first(kGuardBytes)) || !is_intact(guarded.last(kGuardBytes)) ||
      !is_intact(guarded.subspan(arena_end, state_start - arena_end))) {
    fail("the model wrote outside its arena and its state\n");
  }
  send(plumb::emulator::kArenaAfterFile, arena);
  if (!state.empty()) send(plumb::emulator::kStateAfterFile, state);

  if (request.counts != 0 && report.result == 0) {
    const auto counts = board::free_memory().last(request.layers * sizeof(LayerCount));
    prepare_run(request, arena, state);
    count_layers(arena.data(), state.data(),
                 {reinterpret_cast<LayerCount*>(counts.data()), request.layers});
  }
  send(plumb::emulator::kReportFile, std::as_bytes(std::span(&report, 1)));
  return 0;
}
