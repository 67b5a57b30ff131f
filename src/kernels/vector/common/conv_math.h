// The arithmetic of each Multiplication, as a class that a method's loops take as their parameter
// `Math`. That lets one set of loops serve every type. A Math has:
//
//   Sum                             A vector of sums, and usually of operands and weights too.
//   Output                          The class that stores finished sums: see conv_outputs.h.
//   start(block, vector)            One vector of a block's sums, before any products.
//   weights<Block>(step, vector)    Loads that vector's weights from a step of the block.
//   operands(bytes, vector)         Loads a vector from an array of operands.
//   accumulate(sum, data, weights)  Takes one step.
//   with_converter(p, use)          Calls use(convert), where convert(bytes) loads stored inputs
//                                   as a vector of operands. `use` is compiled for each type of
//                                   input, so its loops never test the type.
#pragma once

#include "kernels/vector/common/conv_outputs.h"
#include "kernels/vector/common/packed_block.h"

namespace plumb::PLUMB_ISA {

// Calls `use` with a value of the 8-bit input type.
template <class Use>
PLUMB_INLINE void with_byte_type(const ConvParams& p, const Use& use) {
  p.type == DType::int8 ? use(std::int8_t{}) : use(std::uint8_t{});
}

template <Multiplication kMathMultiplication, class SumVector, class OutputStage>
struct MathBase {
  static constexpr Multiplication kMultiplication = kMathMultiplication;
  static constexpr VectorFormat kFormat = format_of(kMultiplication);
  using Sum = SumVector;
  using Output = OutputStage;

  // Inner loops are compiled once for each Rescaling. To keep the code small, a method compiles
  // `rectified` only for its largest microtile, and `general` only for a small one. An Output that
  // does not take the formula as a template argument gets just the `two_sided` loops.
  static constexpr bool kRequantizes = std::is_same_v<Output, Requantizer>;
  PLUMB_INLINE static bool uses(Rescaling rescaling, const std::byte* block) {
    return kRequantizes && load<Rescaling>(block) == rescaling;
  }
  static constexpr Rescaling kTwoSided = Rescaling::two_sided;
  static constexpr Rescaling kRectified = kRequantizes ? Rescaling::rectified : kTwoSided;
  static constexpr Rescaling kGeneral = kRequantizes ? Rescaling::general : kTwoSided;

  template <class Block>
  PLUMB_INLINE static Sum start(Block block, int vector) {
    return block.template field<Sum>(vector, kStartField);
  }
  template <class Block>
  PLUMB_INLINE static Sum weights(const std::byte* step, int vector) {
    return Block::template weights<Sum>(step, vector);
  }
  PLUMB_INLINE static Sum operands(const std::byte* bytes, int vector) {
    return load_vector<Sum>(bytes + vector * kVectorBytes);
  }
};

template <bool kMayBeFloat16>
struct FloatMath : MathBase<Multiplication::floats, F32, FloatOutput<kMayBeFloat16>> {
  PLUMB_INLINE static F32 accumulate(F32 sum, F32 data, F32 weights) {
    return multiply_add(data, weights, sum);
  }
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& p, const Use& use) {
    if (kMayBeFloat16 && p.type == DType::float16) {
      use([](const std::byte* bytes) { return load_float16(bytes); });
    } else {
      use([](const std::byte* bytes) { return load_vector<F32>(bytes); });
    }
  }
};

// Weights are packed as float32, which holds every int16 and takes half the room.
struct DoubleMath : MathBase<Multiplication::doubles, F64, WideOutput> {
  template <class Block>
  PLUMB_INLINE static F64 start(Block /*block*/, int /*vector*/) {
    return F64{};
  }
  template <class Block>
  PLUMB_INLINE static F64 weights(const std::byte* step, int vector) {
    return widen(Block::template weights<Vector<float, kVectorBytes / 2>>(step, vector));
  }
  PLUMB_INLINE static F64 accumulate(F64 sum, F64 data, F64 weights) {
    return multiply_add(data, weights, sum);
  }
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& p, const Use& use) {
    const auto use_type = [&]<class T>(T) {
      use([](const std::byte* bytes) {
        const auto stored = load_vector<Vector<T, sizeof(T) * kLanes / 2>>(bytes);
        const auto words = convert<Vector<std::int32_t, kVectorBytes / 2>>(stored);
        return widen(convert<Vector<float, kVectorBytes / 2>>(words));
      });
    };
    p.type == DType::int16 ? use_type(std::int16_t{}) : with_byte_type(p, use_type);
  }
};

struct PairMath : MathBase<Multiplication::pairs, I32, Requantizer> {
  PLUMB_INLINE static I32 accumulate(I32 sum, I32 data, I32 weights) {
    return dot_pairs(sum, data, weights);
  }
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& p, const Use& use) {
    with_byte_type(p, [&]<class T>(T) {
      use([](const std::byte* bytes) { return widen_to_pairs<T>(load_vector<HalfVector>(bytes)); });
    });
  }
};

struct BytePairMath : PairMath {
  static constexpr Multiplication kMultiplication = Multiplication::byte_pairs;
  static constexpr VectorFormat kFormat = format_of(kMultiplication);

  template <class Block>
  PLUMB_INLINE static I32 weights(const std::byte* step, int vector) {
    return widen_to_pairs<std::int8_t>(Block::template weights<HalfVector>(step, vector));
  }
};

struct QuadMath : MathBase<Multiplication::quads, I32, Requantizer> {
  // An exclusive or with this gives stored inputs the sign convention of the dot product.
  PLUMB_INLINE static I32 flip(const ConvParams& p) {
    return as<I32>(splat<U8>(static_cast<std::uint8_t>(quad_input_offset(kFormat, p))));
  }
  PLUMB_INLINE static I32 accumulate(I32 sum, I32 data, I32 weights) {
    return dot_quads(sum, data, weights);
  }
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& p, const Use& use) {
    use([flip = flip(p)](const std::byte* bytes) { return load_vector<I32>(bytes) ^ flip; });
  }
};

// Where the dot product takes int8, the depthwise methods accept no other type, and need no flip.
struct DepthwiseQuadMath : QuadMath {
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& p, const Use& use) {
    if constexpr (kFormat.signed_byte_inputs) {
      use([](const std::byte* bytes) { return load_vector<I32>(bytes); });
    } else {
      QuadMath::with_converter(p, use);
    }
  }
};

}  // namespace plumb::PLUMB_ISA
