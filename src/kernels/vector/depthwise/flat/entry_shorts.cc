#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/flat/loops.h"

namespace plumb::PLUMB_ISA {
namespace {

// Two vectors of sums take their factors from one load.
struct ShortMath : MathBase<Scheme::shorts, I32, Requantizer> {
  using Factor = int16x4_t;

  template <class Constants>
  PLUMB_INLINE static Factor weights(const std::byte* step, int vector) {
    return Constants::kStoredVectors > 1 ? operands(step, vector) : load_vector<Factor>(step);
  }
  PLUMB_INLINE static Factor operands(const std::byte* bytes, int vector) {
    const auto both = load_vector<I16>(bytes + vector / 2 * kVectorBytes);
    return vector % 2 == 0 ? vget_low_s16(both) : vget_high_s16(both);
  }
  PLUMB_INLINE static I32 accumulate(I32 sum, Factor data, Factor weights) {
    return vmlal_s16(sum, data, weights);
  }
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& p, const Use& use) {
    with_byte_type(p, [&]<class T>(T) {
      use([](const std::byte* bytes) { return vget_low_s16(widen_bytes<T>(load_word(bytes))); });
    });
  }
};

}  // namespace

void depthwise_flat_q8(const KernelCall& call) { run_flat_depthwise<ShortMath>(call); }

}  // namespace plumb::PLUMB_ISA
