// The flat method's entry point for 8-bit layers, with NEON's widening multiplication of int16.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/flat/loops.h"

namespace plumb::PLUMB_ISA {
namespace {

// The operands of a vector of sums are half a vector, so one load serves two of them.
struct ShortMath : MathBase<Multiplication::shorts, I32, Requantizer> {
  using Operands = int16x4_t;

  template <class Block>
  PLUMB_INLINE static Operands weights(const std::byte* step, int vector) {
    return Block::kStoredVectors > 1 ? operands(step, vector) : load_vector<Operands>(step);
  }
  PLUMB_INLINE static Operands operands(const std::byte* bytes, int vector) {
    const auto both = load_vector<I16>(bytes + vector / 2 * kVectorBytes);
    return vector % 2 == 0 ? vget_low_s16(both) : vget_high_s16(both);
  }
  PLUMB_INLINE static I32 accumulate(I32 sum, Operands data, Operands weights) {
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

void depthwise_flat_q8(const KernelCall& call) { flat::run<ShortMath>(call); }

}  // namespace plumb::PLUMB_ISA
