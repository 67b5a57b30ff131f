// Loops that do nothing but multiply and add in registers, or copy: the hardware's limits.
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/target.h"
#include "plumb/export.h"

namespace {

using plumb::Target;

// Assembly, so that the loops need no compiler flags and nothing is optimized away. Each step
// feeds twelve independent sums, enough to hide the instructions' latency.
constexpr int kSums = 12;

#define PLUMB_PEAK_LOOP(name, prologue, instructions, epilogue, ...)                \
  void name(int steps) {                                                            \
    asm volatile(prologue "\n1:\n.irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n" instructions \
                          "\n.endr\n" epilogue                                      \
                 : "+r"(steps)                                                      \
                 :                                                                  \
                 : "cc", __VA_ARGS__);                                              \
  }

struct PeakLoop {
  Target needs;
  bool int8;
  int multiply_adds;  // For one sum in one step.
  void (*run)(int steps);
};

#if defined(__x86_64__)

#define PLUMB_X86_LOOP(name, instructions)                                                      \
  PLUMB_PEAK_LOOP(name, "vzeroall", instructions, "dec %0\njnz 1b\nvzeroupper", "xmm0", "xmm1", \
                  "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",      \
                  "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

PLUMB_X86_LOOP(fma_256, "vfmadd231ps %%ymm14, %%ymm15, %%ymm\\sum")
PLUMB_X86_LOOP(fma_512, "vfmadd231ps %%zmm14, %%zmm15, %%zmm\\sum")
PLUMB_X86_LOOP(vnni_256, "%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\sum")
PLUMB_X86_LOOP(vnni_512, "vpdpbusd %%zmm14, %%zmm15, %%zmm\\sum")
// The quickest way without VNNI. Its pair sums can saturate, so an exact kernel may not reach it.
PLUMB_X86_LOOP(pairs_256,
               "vpmaddubsw %%ymm14, %%ymm15, %%ymm13\nvpmaddwd %%ymm13, %%ymm12, %%ymm13\n"
               "vpaddd %%ymm13, %%ymm\\sum, %%ymm\\sum")
PLUMB_X86_LOOP(pairs_512,
               "vpmaddubsw %%zmm14, %%zmm15, %%zmm13\nvpmaddwd %%zmm13, %%zmm12, %%zmm13\n"
               "vpaddd %%zmm13, %%zmm\\sum, %%zmm\\sum")

// Best first.
constexpr PeakLoop kPeakLoops[] = {
    {Target::avx512vnni, true, 64, vnni_512}, {Target::avxvnni, true, 32, vnni_256},
    {Target::avx512, true, 64, pairs_512},    {Target::avx2, true, 32, pairs_256},
    {Target::avx512, false, 16, fma_512},     {Target::avx2, false, 8, fma_256}};

#elif defined(__aarch64__)

#define PLUMB_ARM_LOOP(name, instructions)                                                     \
  PLUMB_PEAK_LOOP(name, "movi v14.16b, 0\nmovi v15.16b, 0", instructions,                      \
                  "subs %w0, %w0, 1\nb.ne 1b", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", \
                  "v8", "v9", "v10", "v11", "v14", "v15")

PLUMB_ARM_LOOP(fmla, "fmla v\\sum\\().4s, v14.4s, v15.4s")
// Its sums have 16 bits, so an exact kernel cannot quite reach it.
PLUMB_ARM_LOOP(smlal, "smlal v\\sum\\().8h, v14.8b, v15.8b")
PLUMB_ARM_LOOP(sdot, ".arch armv8.2-a+dotprod\nsdot v\\sum\\().4s, v14.16b, v15.16b")
PLUMB_ARM_LOOP(smmla, ".arch armv8.2-a+i8mm\nsmmla v\\sum\\().4s, v14.16b, v15.16b")

constexpr PeakLoop kPeakLoops[] = {{Target::neon_i8mm, true, 32, smmla},
                                   {Target::neon_dot, true, 16, sdot},
                                   {Target::neon, true, 8, smlal},
                                   {Target::neon, false, 4, fmla}};

#else

constexpr PeakLoop kPeakLoops[] = {{Target::portable, false, 0, [](int /*steps*/) {}}};

#endif

}  // namespace

extern "C" {

// Returns the multiply-adds done: 0 for a target without vector instructions.
PLUMB_API std::int64_t plumb_bench_multiply_add(const char* target, bool int8, int steps) {
  for (const PeakLoop& loop : kPeakLoops) {
    if (loop.int8 == int8 &&
        plumb::features_of(*plumb::parse_target(target)).has_all(plumb::features_of(loop.needs))) {
      loop.run(steps);
      return std::int64_t{steps} * kSums * loop.multiply_adds;
    }
  }
  return 0;
}

// Copies the first half of `bytes` to the second.
PLUMB_API void plumb_bench_copy(std::byte* bytes, std::size_t size, int times) {
  for (int i = 0; i < times; ++i) {
    std::memcpy(bytes + size / 2, bytes, size / 2);
    asm volatile("" : : "r"(bytes) : "memory");
  }
}

}  // extern "C"
