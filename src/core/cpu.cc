#include "core/cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

namespace plumb {
namespace {

#if defined(__x86_64__)

// An emulating build computes the dot product with older instructions, so that the kernels around
// it can be tested on CPUs that lack it.
#if defined(PLUMB_EMULATE_VNNI)
constexpr bool kEmulatesVnni = true;
#else
constexpr bool kEmulatesVnni = false;
#endif

struct CpuidRegisters {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

// For the two features that Clang's builtin does not know. All zero if the CPU lacks the leaf.
CpuidRegisters read_cpuid(unsigned leaf, unsigned subleaf) {
  CpuidRegisters r;
  __get_cpuid_count(leaf, subleaf, &r.eax, &r.ebx, &r.ecx, &r.edx);
  return r;
}

// The builtin takes only a literal. It also checks that the system saves the registers.
#define PLUMB_SUPPORTS(name) (__builtin_cpu_init(), __builtin_cpu_supports(name) != 0)

constexpr CpuFeature kCpuFeatures[] = {
    {Feature::sse2, "sse2", [] { return PLUMB_SUPPORTS("sse2"); }},
    {Feature::sse4_2, "sse4.2", [] { return PLUMB_SUPPORTS("sse4.2"); }},
    {Feature::avx, "avx", [] { return PLUMB_SUPPORTS("avx"); }},
    {Feature::avx2, "avx2", [] { return PLUMB_SUPPORTS("avx2"); }},
    {Feature::fma, "fma", [] { return PLUMB_SUPPORTS("fma"); }},
    {Feature::f16c, "f16c", [] { return (read_cpuid(1, 0).ecx & bit_F16C) != 0; }},
    {Feature::avxvnni, "avxvnni",
     [] { return kEmulatesVnni || (read_cpuid(7, 1).eax & bit_AVXVNNI) != 0; }},
    {Feature::avx512f, "avx512f", [] { return PLUMB_SUPPORTS("avx512f"); }},
    {Feature::avx512bw, "avx512bw", [] { return PLUMB_SUPPORTS("avx512bw"); }},
    {Feature::avx512dq, "avx512dq", [] { return PLUMB_SUPPORTS("avx512dq"); }},
    {Feature::avx512vl, "avx512vl", [] { return PLUMB_SUPPORTS("avx512vl"); }},
    {Feature::avx512vnni, "avx512vnni",
     [] { return kEmulatesVnni || PLUMB_SUPPORTS("avx512vnni"); }},
};

#undef PLUMB_SUPPORTS

#elif defined(__aarch64__) && defined(__linux__)

constexpr CpuFeature kCpuFeatures[] = {
    {Feature::neon, "neon", [] { return true; }},
    {Feature::fp16, "fp16", [] { return (getauxval(AT_HWCAP) & HWCAP_ASIMDHP) != 0; }},
    {Feature::dotprod, "dotprod", [] { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }},
    {Feature::i8mm, "i8mm", [] { return (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0; }},
};

#else

// Firmware is built for one core, so there is nothing to ask at run time.
constexpr CpuFeature kCpuFeatures[] = {
    {Feature::dsp, "dsp", [] { return PLUMB_HAS_DSP != 0; }},
    {Feature::helium, "helium", [] { return PLUMB_HAS_HELIUM != 0; }},
};

#endif

Features detect_features() {
  Features found = features::portable;
  for (const CpuFeature& known : kCpuFeatures) {
    if (known.is_present()) found = found.with({known.feature});
  }
  return found;
}

}  // namespace

std::span<const CpuFeature> known_cpu_features() { return kCpuFeatures; }

Features cpu_features() {
#if defined(__x86_64__)
  // Asked once, because CPUID traps in a virtual machine.
  static const Features detected = detect_features();
  return detected;
#else
  return detect_features();
#endif
}

}  // namespace plumb
