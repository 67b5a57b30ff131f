// What the planner assumes of a target. It is the same on every machine, so a plan is too.
#pragma once

#include <cstdint>

#include "plan/workload/row_schedule.h"
#include "plan/workload/workload.h"
#include "plumb/types.h"

namespace plumb::plan {

// The defaults describe scalar code.
struct TargetTraits {
  // Of tensors, rings, scratch and constants. The default suits the widest element.
  std::int64_t alignment = 8;
  bool has_chains = true;
  bool has_partial_views = true;  // Slices and the windows of streaming layers need no copy.
  bool has_threads = true;
  CallSize memory_calls = {};  // In a plan for memory: the smallest that costs little time.
  CallSize in_place_calls =
      {};  // In a plan for speed, for a depthwise layer that overwrites its input.
  CallSize speed_calls = {};     // For a chain that is there to keep rows in the cache.
  std::int64_t cache_bytes = 0;  // That one thread can count on; 0 if arithmetic hides all misses.
  // Rough rates of one thread. They only decide what is worth a chain or a further thread.
  double multiply_adds_per_ns = 2;
  double bytes_per_ns = 2;
};

TargetTraits traits_of(Target target);

// On one thread, to within a small factor.
double estimate_nanoseconds(const Workload& work, const ops::Task& task,
                            const TargetTraits& traits);

// Into how many parts work of this length is worth splitting.
std::int32_t worthwhile_parts(double nanoseconds, std::int32_t threads);

// Likewise for a task that is in no chain, which needs a work item for each part.
std::int32_t parts_for_task(const Workload& work, std::int32_t time, const TargetTraits& traits,
                            std::int32_t threads);

}  // namespace plumb::plan
