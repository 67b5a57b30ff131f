// The arithmetic of each Scheme, which the convolutions' loop nests take as a parameter:
//   Sum                          a vector of sums; operands and weights usually have this type too
//   Output                       finishes sums and stores them
//   start(block, vector)         a sum with no products yet
//   weights<Block>(step, vector)
//   operands(bytes, vector)      from an array of converted inputs
//   accumulate(sum, data, weights)
//   with_converter(p, use)       calls use(convert), where convert(bytes) turns a vector's worth of
//                                stored inputs into operands
#pragma once

#include "kernels/vector/common/conv_outputs.h"
#include "kernels/vector/common/packed_block.h"

#if defined(__aarch64__)
#include "kernels/vector/common/fixed_point_requantizer.h"
#else
#include "kernels/vector/common/float_requantizer.h"
#endif

namespace plumb::PLUMB_ISA {

// Calls `use` with a value of the 8-bit input type.
template <class Use>
PLUMB_INLINE void with_byte_type(const ConvParams& p, const Use& use) {
  p.type == DType::int8 ? use(std::int8_t{}) : use(std::uint8_t{});
}

template <Scheme kMathScheme, class SumVector, class OutputStage>
struct MathBase {
  static constexpr Scheme kScheme = kMathScheme;
  static constexpr VectorFormat kFormat = format_of(kScheme);
  using Sum = SumVector;
  using Output = OutputStage;

  // Tiles are compiled per formula. Only the largest have a rectified one, and only one the
  // general.
  static constexpr bool kRequantizes = std::is_same_v<Output, Requantizer>;
  PLUMB_INLINE static bool needs(Rescaling rescaling, const std::byte* block) {
    return kRequantizes && load<Rescaling>(block) == rescaling;
  }
  static constexpr Rescaling kTwoSided = Rescaling::two_sided;
  static constexpr Rescaling kRectified = kRequantizes ? Rescaling::rectified : kTwoSided;
  static constexpr Rescaling kGeneral = kRequantizes ? Rescaling::general : kTwoSided;

  template <class Constants>
  PLUMB_INLINE static Sum start(Constants block, int vector) {
    return block.template field<Sum>(vector, kStart);
  }
  template <class Constants>
  PLUMB_INLINE static Sum weights(const std::byte* step, int vector) {
    return Constants::template weights<Sum>(step, vector);
  }
  PLUMB_INLINE static Sum operands(const std::byte* bytes, int vector) {
    return load_vector<Sum>(bytes + vector * kVectorBytes);
  }
};

template <bool kMayBeHalf>
struct FloatMath : MathBase<Scheme::floats, F32, FloatOutput<kMayBeHalf>> {
  PLUMB_INLINE static F32 accumulate(F32 sum, F32 data, F32 weights) {
    return multiply_add(data, weights, sum);
  }
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& p, const Use& use) {
    if (kMayBeHalf && p.type == DType::float16) {
      use([](const std::byte* bytes) { return load_halves(bytes); });
    } else {
      use([](const std::byte* bytes) { return load_vector<F32>(bytes); });
    }
  }
};

struct DoubleMath : MathBase<Scheme::doubles, F64, WideOutput> {
  template <class Constants>
  PLUMB_INLINE static F64 start(Constants /*block*/, int /*vector*/) {
    return F64{};
  }
  template <class Constants>
  PLUMB_INLINE static F64 weights(const std::byte* step, int vector) {
    return widen(Constants::template weights<Vector<float, kVectorBytes / 2>>(step, vector));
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

struct PairMath : MathBase<Scheme::pairs, I32, Requantizer> {
  PLUMB_INLINE static I32 accumulate(I32 sum, I32 data, I32 weights) {
    return dot_pairs(sum, data, weights);
  }
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& p, const Use& use) {
    with_byte_type(p, [&]<class T>(T) {
      use([](const std::byte* bytes) { return widen_to_pairs<T>(load_vector<Halves>(bytes)); });
    });
  }
};

struct BytePairMath : PairMath {
  static constexpr Scheme kScheme = Scheme::byte_pairs;
  static constexpr VectorFormat kFormat = format_of(kScheme);

  template <class Constants>
  PLUMB_INLINE static I32 weights(const std::byte* step, int vector) {
    return widen_to_pairs<std::int8_t>(Constants::template weights<Halves>(step, vector));
  }
};

struct QuadMath : MathBase<Scheme::quads, I32, Requantizer> {
  // Gives stored inputs the sign convention of the dot product, by exclusive or.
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

// On NEON the depthwise nests take only int8, which needs no flip.
struct DepthwiseQuadMath : QuadMath {
  template <class Use>
  PLUMB_INLINE static void with_converter(const ConvParams& p, const Use& use) {
    if constexpr (kFormat.is_neon()) {
      use([](const std::byte* bytes) { return load_vector<I32>(bytes); });
    } else {
      QuadMath::with_converter(p, use);
    }
  }
};

// A vector of stored inputs that stand for real zero. Only 8-bit types have a zero point.
PLUMB_INLINE U8 stored_padding(const ConvParams& p) {
  return splat<U8>(static_cast<std::uint8_t>(p.input_zero_point));
}

// Covers `bytes`, and up to a vector more.
template <class V>
PLUMB_INLINE void fill_vectors(std::byte* to, std::ptrdiff_t bytes, V value) {
  for (std::ptrdiff_t i = 0; i < bytes; i += kVectorBytes) {
    store_vector(to + i, value);
    asm("");  // Keeps a short fill from becoming a call.
  }
}

// Calls visit(part) for the fewest equal parts of `range` that are at most `most` long.
template <class Visit>
PLUMB_INLINE void for_each_part(Range range, std::int32_t most, const Visit& visit) {
  for (std::int32_t parts = range.size() <= most ? 1 : divide_up(range.size(), most);
       !range.empty(); --parts) {
    const std::int32_t size = parts == 1 ? range.size() : divide_up(range.size(), parts);
    visit(Range{range.begin, range.begin + size});
    range.begin += size;
  }
}

// Outputs of one axis that are `step` apart.
struct Lattice {
  std::int32_t first;
  std::int32_t count;
  std::int32_t step;

  [[nodiscard]] PLUMB_INLINE std::int32_t operator[](std::int32_t i) const {
    return first + i * step;
  }
};

// Covers `range` with lattices of at most `most` outputs.
template <class Visit>
PLUMB_INLINE void for_each_lattice(Range range, std::int32_t step, std::int32_t most,
                                   const Visit& visit) {
  for (std::int32_t first = range.begin; first < range.end && first < range.begin + step; ++first) {
    const std::int32_t count = step == 1 ? range.size() : divide_up(range.end - first, step);
    for_each_part({0, count}, most, [&](Range part) {
      visit(Lattice{first + part.begin * step, part.size(), step});
    });
  }
}

// Which of `count` inputs, from `first` and `spacing` apart, are not padding.
PLUMB_INLINE Range inside(const WindowAxis& axis, std::int32_t first, std::int32_t spacing,
                          std::int32_t count) {
  const auto reaching = [&](std::int32_t bound) {
    if (first >= bound) return std::int32_t{0};
    if (first + std::int64_t{count - 1} * spacing < bound) return count;
    return spacing == 1 ? bound - first : divide_up(bound - first, spacing);
  };
  return {reaching(0), reaching(axis.input)};
}

}  // namespace plumb::PLUMB_ISA
