// Layer norm and RMS norm, in three passes over each item: for its mean, its variance and the
// result.
#include "kernels/reference/layer_norm.h"

#include "kernels/vector/arithmetic/arithmetic.h"
#include "kernels/vector/arithmetic/lanes.h"

namespace plumb::PLUMB_ISA {
namespace {

// A float32 mean is good to about a millionth of itself. If it is many standard deviations from
// zero, that error shows in the results, which then depend on the order of every operation. Such an
// item is left to the reference. Below this ratio, the error is a small part of the tolerance.
constexpr float kMaxMeanInDeviations = 16;

// Gamma or beta.
struct Coefficients {
  const std::byte* data;
  std::int32_t stride;

  [[nodiscard]] PLUMB_INLINE F32 at(std::int32_t offset, std::int32_t count) const {
    return stride == 0 ? splat<F32>(load<float>(data)) : load_first<F32>(data + offset, count);
  }
};

}  // namespace

PLUMB_FLATTEN void layer_norm(const KernelCall& call) {
  const std::int32_t depth = unary_items(call).depth;
  const auto c = load<NormConstants>(unary_constants(call));
  const float share = 1 / static_cast<float>(depth);
  const Coefficients gamma = {call.inputs[1].data, c.gamma_stride};
  const Coefficients beta = {call.inputs[2].data, c.beta_stride};
  const auto average = [&](const auto& term) {
    F32 sums = {};
    for_each_float_vector(depth, [&](int offset, int count, I32 is_inside) {
      sums += is_inside ? term(offset, count) : F32{};
    });
    return reduce_lanes(sums, [](F32 a, F32 b) { return a + b; }) * share;
  };
  for_each_item(call, [&](const std::byte* input, std::byte* output) {
    const auto x = [&](int offset, int count) { return load_first<F32>(input + offset, count); };
    const F32 mean = c.formula == NormFormula::rms ? F32{} : average(x);
    const F32 variance = average([&](int offset, int count) {
      const F32 deviations = x(offset, count) - mean;
      return deviations * deviations;
    });
    const F32 r = 1 / square_root(variance + c.epsilon);
    // An item that is not finite, or whose variance overflows, fails these tests too.
    if (!(magnitude_of(mean * r)[0] <= kMaxMeanInDeviations && r[0] > 0)) {
      return reference::normalize_item(call, input, output);
    }
    for_each_float_vector(depth, [&](int offset, int count, I32) {
      const F32 results = multiply_add((x(offset, count) - mean) * r, gamma.at(offset, count),
                                       beta.at(offset, count));
      store_first(output + offset,
                  clamp(results, splat<F32>(c.bounds.min), splat<F32>(c.bounds.max)), count);
    });
  });
}

}  // namespace plumb::PLUMB_ISA
