#include "plan/target_traits.h"

#include <algorithm>

#include "core/bytes.h"

namespace plumb::plan {

TargetTraits traits_of(Target target) {
  TargetTraits traits = {.in_place_grain = {.rows = 4, .most_calls = 4}};
  switch (target) {
    case Target::reference:
    case Target::portable:
      return traits;
    case Target::cortex_m4:
    case Target::cortex_m7:
    case Target::cortex_m55:
      traits.has_threads = false;
      return traits;
    case Target::opencl:
      return {.alignment = kCacheLine, .has_chains = false, .has_threads = false};
    default:
      // Vector kernels stage their input rows and read their weights anew in each call.
      return {.alignment = kCacheLine,
              .memory_grain = {.rows = 4, .pixels = 48},
              .in_place_grain = {.rows = 14, .most_calls = 4},
              .speed_grain = {.rows = 8, .pixels = 96},
              .cache_bytes = 768 << 10,
              .multiply_adds_per_ns = 50,
              .bytes_per_ns = 12};
  }
}

double estimate_nanoseconds(const Workload& work, const ops::Task& task,
                            const TargetTraits& traits) {
  auto bytes = static_cast<double>(task.params_bytes);
  for (const TensorId id : task.inputs) bytes += static_cast<double>(work.tensor(id).bytes());
  for (const TensorId id : task.outputs) bytes += static_cast<double>(work.tensor(id).bytes());
  return static_cast<double>(task.multiply_adds) / traits.multiply_adds_per_ns +
         bytes / traits.bytes_per_ns;
}

std::int32_t worthwhile_parts(double nanoseconds, std::int32_t threads) {
  // Handing a part over takes half a microsecond, and moving its data between caches a few more.
  constexpr double kLeastPartNanoseconds = 4000;
  return static_cast<std::int32_t>(
      std::clamp<double>(nanoseconds / kLeastPartNanoseconds, 1, threads));
}

}  // namespace plumb::plan
