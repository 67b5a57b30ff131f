#include "plan/workload/target_traits.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/target.h"

namespace plumb::plan {
namespace {

// A layer that overwrites its input saves all of it but the rows of one call. Four calls save about
// three quarters, and keep the cost of calling negligible.
constexpr std::int32_t kInPlaceCalls = 4;
constexpr CallSize kScalarInPlaceCalls = {.rows = 4, .max_calls = kInPlaceCalls};

// A vector kernel copies its input rows and reads its weights anew in each call, so a call must
// have enough rows and pixels to repay that. A plan for speed takes twice what one for memory does.
constexpr CallSize kVectorMemoryCalls = {.rows = 4, .pixels = 48};
constexpr CallSize kVectorSpeedCalls = {.rows = 8, .pixels = 96};
// A 3x3 filter reads 16 rows for 14, so only one row in eight is copied again by the next call.
constexpr CallSize kVectorInPlaceCalls = {.rows = 14, .max_calls = kInPlaceCalls};

// Between the 512 KiB and the 1 MiB of second-level cache that common cores have to themselves.
constexpr std::int64_t kVectorCacheBytes = 768 << 10;
// The order of magnitude for a core with 256-bit vectors, whatever the type.
constexpr double kVectorMultiplyAddsPerNanosecond = 50;
constexpr double kVectorBytesPerNanosecond = 12;

// Handing a part over takes half a microsecond, and moving its data between caches a few more.
constexpr double kMinPartNanoseconds = 4000;

}  // namespace

TargetTraits traits_of(Target target) {
  const Features features = features_of(target);
  if (features.has(Feature::opencl)) {
    return {.alignment = kCacheLine,
            .has_chains = false,
            .has_partial_views = false,
            .has_threads = false};
  }
  if (is_microcontroller(target) || features::portable.has_all(features)) {
    TargetTraits scalar = {.in_place_calls = kScalarInPlaceCalls};
    scalar.has_threads = !is_microcontroller(target);
    return scalar;
  }
  return {.alignment = kCacheLine,
          .memory_calls = kVectorMemoryCalls,
          .in_place_calls = kVectorInPlaceCalls,
          .speed_calls = kVectorSpeedCalls,
          .cache_bytes = kVectorCacheBytes,
          .multiply_adds_per_ns = kVectorMultiplyAddsPerNanosecond,
          .bytes_per_ns = kVectorBytesPerNanosecond};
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
  return static_cast<std::int32_t>(
      std::clamp<double>(nanoseconds / kMinPartNanoseconds, 1, threads));
}

std::int32_t parts_for_task(const Workload& work, std::int32_t time, const TargetTraits& traits,
                            std::int32_t threads) {
  const ops::Task& task = work.tasks[time];
  const auto max_parts =
      static_cast<std::int32_t>(std::clamp<std::int64_t>(task.domain.work_items(), 1, threads));
  return worthwhile_parts(estimate_nanoseconds(work, task, traits), max_parts);
}

}  // namespace plumb::plan
