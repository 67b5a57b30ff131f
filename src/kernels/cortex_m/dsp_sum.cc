// int8 ADD and SUB that have a linear form, on the DSP extension.
#include "kernels/cortex_m/entry.h"

#if PLUMB_HAS_DSP

#include "core/compiler.h"
#include "kernels/cortex_m/dsp_vector.h"
#include "kernels/cortex_m/linear_sum.h"
#include "kernels/cortex_m/sum_runs.h"

namespace plumb::cortex_m {
namespace {

class QuadSum {
 public:
  explicit QuadSum(const SplitSum& sum)
      : high_weights_(pair(sum.high[0], sum.high[1])),
        low_weights_(pair(sum.low[0], sum.low[1])),
        high_(sum.high[2]),
        low_(sum.low[2]),
        shift_(sum.shift),
        lower_(DspVector::repeat(sum.bounds.min)),
        upper_(DspVector::repeat(sum.bounds.max)) {}

  PLUMB_ALWAYS_INLINE void operator()(const std::byte* first, const std::byte* second,
                                      std::byte* output) const {
    const std::int32_t a = DspVector::read(first);
    const std::int32_t b = DspVector::read(second);
    const std::int32_t bytes = two_sums(pair(a, b)) | two_sums(pair(a >> 16, b >> 16)) << 16;
    DspVector::write(output, DspVector::min(DspVector::max(bytes, lower_), upper_));
  }

 private:
  static std::int32_t pair(std::int32_t bottom, std::int32_t top) {
    return (bottom & 0xffff) | top << 16;
  }

  // Each half of `operands` holds two values of one input.
  PLUMB_ALWAYS_INLINE std::int32_t two_sums(std::int32_t operands) const {
    std::int32_t odd;
    asm("sxtb16 %0, %1, ror #8" : "=r"(odd) : "r"(operands));
    return one_sum(__sxtb16(operands)) | one_sum(odd) << 8;
  }

  PLUMB_ALWAYS_INLINE std::uint8_t one_sum(std::int32_t values) const {
    const std::int32_t carry = __smlad(values, low_weights_, low_) >> SplitSum::kLowBits;
    const std::int32_t sum = (__smlad(values, high_weights_, high_) + carry) >> shift_;
    return __ssat(sum, 8);
  }

  std::int32_t high_weights_;
  std::int32_t low_weights_;
  std::int32_t high_;
  std::int32_t low_;
  std::int32_t shift_;
  std::int32_t lower_;
  std::int32_t upper_;
};

}  // namespace

void dsp_linear_sum(const KernelCall& call) {
  sum_in_quads(call, QuadSum(SplitSum(binary_constants<LinearSumConstants>(call))));
}

}  // namespace plumb::cortex_m

#endif
