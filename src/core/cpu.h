// What the CPU that runs this program can do.
#pragma once

#include <span>

#include "core/features.h"

namespace plumb {

// One feature that CPUs of this family may have.
struct CpuFeature {
  Feature feature;
  const char* name;
  bool (*is_present)();
};

// Those of this build's family of CPUs, whether this CPU has them or not.
std::span<const CpuFeature> known_cpu_features();

// Those that it has, and Feature::tuned.
Features cpu_features();

}  // namespace plumb
