#include "platform/cpu_features.h"

#if defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include "plumb/types.h"

namespace plumb::platform {

std::vector<std::string> cpu_features() {
  std::vector<std::string> features;
  [[maybe_unused]] const auto note = [&](const char* name, bool is_present) {
    if (is_present) features.emplace_back(name);
  };
#if defined(__x86_64__)
#define PLUMB_NOTE(name) note(name, __builtin_cpu_supports(name) != 0)
  PLUMB_NOTE("sse2");
  PLUMB_NOTE("sse4.2");
  PLUMB_NOTE("avx");
  PLUMB_NOTE("avx2");
  PLUMB_NOTE("fma");
  note("avxvnni", runs_here(Target::avxvnni));  // Clang's builtin does not know it.
  PLUMB_NOTE("avx512f");
  PLUMB_NOTE("avx512bw");
  PLUMB_NOTE("avx512dq");
  PLUMB_NOTE("avx512vl");
  PLUMB_NOTE("avx512vnni");
#undef PLUMB_NOTE
#elif defined(__aarch64__)
  note("neon", (getauxval(AT_HWCAP) & HWCAP_ASIMD) != 0);
  note("fp16", (getauxval(AT_HWCAP) & HWCAP_ASIMDHP) != 0);
  note("dotprod", (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0);
  note("i8mm", (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0);
#endif
  return features;
}

}  // namespace plumb::platform
