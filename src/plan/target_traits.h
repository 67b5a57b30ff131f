// What the planner assumes of a target. It is the same on every machine, so a plan is too.
#pragma once

#include <cstdint>

#include "plan/schedule/row_schedule.h"
#include "plan/workload.h"
#include "plumb/types.h"

namespace plumb::plan {

struct TargetTraits {
  std::int64_t alignment = 8;  // Of tensors, rings, scratch and constants.
  bool has_chains = true;
  bool has_threads = true;
  Grain memory_grain = {};       // The finest that costs little time.
  Grain in_place_grain = {};     // For a depthwise layer in a plan for speed.
  Grain speed_grain = {};        // For a chain that is there to keep rows in the cache.
  std::int64_t cache_bytes = 0;  // That one thread can count on; 0 if arithmetic hides all misses.
  double multiply_adds_per_ns = 2;
  double bytes_per_ns = 2;
};

TargetTraits traits_of(Target target);

// On one thread, to within a small factor.
double estimate_nanoseconds(const Workload& work, const ops::Task& task,
                            const TargetTraits& traits);

// Into how many parts work of this length is worth splitting.
std::int32_t worthwhile_parts(double nanoseconds, std::int32_t threads);

}  // namespace plumb::plan
