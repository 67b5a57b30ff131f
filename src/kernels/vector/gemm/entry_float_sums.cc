// The gemm method's entry point for ConvOutput::float_sums. See kernels/api/dynamic_range.h.
#include "kernels/api/dynamic_range.h"
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/gemm/loops.h"

namespace plumb::PLUMB_ISA {
namespace {

// Either way, the weights stay bytes.
using ByteMath =
    std::conditional_t<kTraits.byte_instruction == ByteInstruction::none, BytePairMath, QuadMath>;

// Subtracts what the image's zero point added to each sum, and stores the rest as a float32.
class FloatSumOutput {
 public:
  explicit FloatSumOutput(const ConvParams& p)
      : zero_point_(p.input_zero_point + quad_input_offset(ByteMath::kFormat, p)) {}

  template <Rescaling, int kPixels, int kVectors, class Block, class Address>
  PLUMB_INLINE void store(const I32 (&sums)[kPixels][kVectors], Block block, const Address& address,
                          int count) const {
    PLUMB_UNROLL (v, kVectors) {
      const U32 correction =
          block.template field<U32>(v, float_sum_fields::kWeightTotal) * zero_point_;
      const std::ptrdiff_t bytes = min(count - v * kLanes, kLanes) * sizeof(float);
      PLUMB_UNROLL (p, kPixels) {
        const F32 values = convert<F32>(as<I32>(as<U32>(sums[p][v]) - correction));
        v + 1 < kVectors || bytes == kVectorBytes
            ? store_vector(address(p) + v * kVectorBytes, values)
            : store_first(address(p) + v * kVectorBytes, values, bytes);
      }
    }
  }

 private:
  std::uint32_t zero_point_;
};

struct FloatSumMath : ByteMath {
  using Output = FloatSumOutput;

  // There is no formula to choose. But a block may still need the loops that cannot overflow: see
  // may_overflow_16_bits.
  static constexpr bool kMayOverflow = kTraits.byte_instruction == ByteInstruction::widening;
  static constexpr Rescaling kRectified = kTwoSided;
  static constexpr Rescaling kGeneral = kMayOverflow ? Rescaling::general : kTwoSided;
  PLUMB_INLINE static bool uses(Rescaling rescaling, const std::byte* block) {
    return kMayOverflow && load<Rescaling>(block) == rescaling;
  }
};

}  // namespace

void conv_float_sums(const KernelCall& call) {
  auto p = load<ConvParams>(call.params);
  const auto range = load<DynamicRange>(call.inputs[2].data, call.tile.image);
  // Padding is staged as this too.
  p.input_zero_point = static_cast<std::int32_t>(range.zero_point) + kDynamicByteOffset;
  gemm::Loops<FloatSumMath>(call, p).run();
}

}  // namespace plumb::PLUMB_ISA
