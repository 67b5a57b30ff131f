// The gemm method's entry point for ConvOutput::float_sums. See kernels/api/dynamic_range.h.
#include "kernels/api/dynamic_range.h"
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/gemm/loops.h"

namespace plumb::PLUMB_ISA {
namespace {

// Subtracts what the image's zero point added to each sum, and stores the rest as a float32.
class FloatSumOutput {
 public:
  explicit FloatSumOutput(const ConvParams& p) : zero_point_(p.input_zero_point) {}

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

// The inputs are uint8, just as the dot product takes them.
struct FloatSumMath : MathBase<Multiplication::quads, I32, FloatSumOutput> {
  PLUMB_INLINE static I32 accumulate(I32 sum, I32 data, I32 weights) {
    return dot_quads(sum, data, weights);
  }
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& /*p*/, const Use& use) {
    use([](const std::byte* bytes) { return load_vector<I32>(bytes); });
  }
};

}  // namespace

void conv_dot_to_floats(const KernelCall& call) {
  auto p = load<ConvParams>(call.params);
  const auto range = load<DynamicRange>(call.inputs[1].data, call.tile.image);
  // Padding is staged as this too.
  p.input_zero_point = static_cast<std::int32_t>(range.zero_point) + kDynamicByteOffset;
  gemm::Loops<FloatSumMath>(call, p).run();
}

}  // namespace plumb::PLUMB_ISA
