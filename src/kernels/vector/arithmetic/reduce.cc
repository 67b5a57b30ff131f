// Sums and means of runs of adjacent values, such as the last axis.
#include "kernels/api/reduce.h"

#include "kernels/vector/arithmetic/arithmetic.h"
#include "kernels/vector/arithmetic/lanes.h"

namespace plumb::PLUMB_ISA {
namespace {

// Calls finish(totals, output, count) for the runs of kLanes outputs at a time. `read` gives kLanes
// values of T as a vector.
template <class T, class Read, class Finish>
PLUMB_INLINE void for_each_total(const KernelCall& call, const ReduceParams& p, const Read& read,
                                 const Finish& finish) {
  using Sum = decltype(read(nullptr));
  const std::int32_t length = p.count;
  const std::int32_t whole = length / kLanes * kLanes;
  const auto total_of = [&](const std::byte* run) {
    Sum sum = {};
    if (whole < length) {
      const U8 rest = load_first<U8>(run + whole * sizeof(T), (length - whole) * sizeof(T));
      sum = read(reinterpret_cast<const std::byte*>(&rest));
    }
    for (std::int32_t i = 0; i < whole; i += kLanes) sum += read(run + i * sizeof(T));
    return reduce_lanes(sum, [](Sum a, Sum b) { return a + b; });
  };
  for_each_reduced_part(call, p, [&](const std::byte* input, std::byte* output, Range outputs) {
    const std::byte* run = input + std::ptrdiff_t{outputs.begin} * length * sizeof(T);
    for (std::int32_t first = outputs.begin; first < outputs.end; first += kLanes) {
      const std::int32_t count = min(outputs.end - first, kLanes);
      Sum totals = {};
      for (std::int32_t lane = 0; lane < count; ++lane, run += length * sizeof(T)) {
        totals = kLaneNumbers == lane ? total_of(run) : totals;
      }
      finish(totals, output + first * sizeof(T), count);
    }
  });
}

}  // namespace

PLUMB_FLATTEN void mean_runs_float(const KernelCall& call) {
  const auto p = load<ReduceParams>(call.params);
  const auto divisor = static_cast<float>(p.count);
  for_each_total<float>(
      call, p, [](const std::byte* values) { return load_vector<F32>(values); },
      [&](F32 totals, std::byte* output, std::ptrdiff_t count) {
        store_first(output, totals / divisor, count * 4);
      });
}

PLUMB_FLATTEN void sum_runs_8bit(const KernelCall& call) {
  const auto p = load<ReduceParams>(call.params);
  const LaneRescaler to_output(p.scaling.multiplier);
  const auto sum = [&]<class T>(T, IntegerRange range) {
    const StoredValues<T> stored(p.scaling.output_zero_point, range);
    for_each_total<T>(
        call, p, [](const std::byte* values) { return load_widened<T>(values); },
        [&](I32 totals, std::byte* output, std::int32_t count) {
          stored.store_part(output, to_output(totals + p.scaling.bias), count);
        });
  };
  p.type == DType::int8 ? sum(std::int8_t{}, {-128, 127}) : sum(std::uint8_t{}, {0, 255});
}

}  // namespace plumb::PLUMB_ISA
