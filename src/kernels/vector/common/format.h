// How the vector convolutions multiply, and how their constants lie in memory.
#pragma once

#include <cstdint>

#include "kernels/api/conv.h"

namespace plumb {

// A way to form sums. Each lane of a vector holds the sum of one output.
enum class Scheme : std::uint8_t {
  floats,      // float32 and float16.
  doubles,     // Any integers in float64, which is exact below 2^53.
  pairs,       // 8-bit integers widened to int16, two products a lane.
  byte_pairs,  // Likewise, with weights that stay bytes until they are loaded.
  quads,       // Bytes, four products a lane. Weights are signed, and so are inputs on NEON.
  shorts,      // 8-bit integers widened to int16, one product a lane.
  bytes,       // int8 by int8, one product a lane.
};

// The cheapest formula that is exact for every channel of a block: a FloatRescaling with one
// intercept or with both, or TFLite's own. NEON has its own three: see neon_blocks.h.
enum class Rescaling : std::int32_t { rectified, two_sided, general };

// The vectors that start and requantize one vector of 32-bit sums.
enum RescaleField : std::int32_t {
  kStart,
  kOffset,
  kSlope,
  kSlopeError,
  kIntercept,
  kNegativeIntercept,
  kPivot,  // The bits of a sum that stands for zero.
  kRescaleFields,
  // For Rescaling::general.
  kMantissa = kSlope,
  kRightShift = kSlopeError,
  kNeonRescaleFields,
};

// Likewise for Scheme::doubles, in 64-bit lanes.
enum WideField : std::int32_t {
  kWideBias,
  kWideMantissa,
  kWideShift,
  kWideFields,
  // Unless the block is Rescaling::general, an output is floor(sum * slope + intercept).
  kWideIntercept = kWideBias,
  kWideSlope = kWideMantissa,
};

struct VectorFormat {
  // Constants that every lane shares are stored in this many bytes, and broadcast. Not on NEON.
  static constexpr std::int32_t kBroadcastBytes = 8;

  std::int32_t vector_bytes;
  std::int32_t registers;
  Scheme scheme;
  Target target;

  // NEON multiplies by any lane of a vector, and has TFLite's fixed-point multiplication.
  [[nodiscard]] constexpr bool is_neon() const {
    return target == Target::neon || target == Target::neon_dot || target == Target::neon_i8mm;
  }

  [[nodiscard]] constexpr std::int32_t lane_bytes() const {
    return scheme == Scheme::doubles ? 8 : 4;
  }
  [[nodiscard]] constexpr std::int32_t lanes() const { return vector_bytes / lane_bytes(); }

  // Products that one instruction adds to a lane.
  [[nodiscard]] constexpr std::int32_t group() const {
    if (scheme == Scheme::quads) return 4;
    return scheme == Scheme::pairs || scheme == Scheme::byte_pairs ? 2 : 1;
  }

  // For a run of adjacent inputs. NEON's matrix product takes two steps at once.
  [[nodiscard]] constexpr std::int32_t steps_for(std::int32_t values) const {
    return round_up(divide_up(values, group()), target == Target::neon_i8mm ? 2 : 1);
  }

  // Of the inputs that one lane multiplies, and of one of them.
  [[nodiscard]] constexpr std::int32_t factor_bytes() const {
    return scheme == Scheme::shorts ? 2 : lane_bytes();
  }
  [[nodiscard]] constexpr std::int32_t operand_bytes() const { return factor_bytes() / group(); }

  // Of the weights for one vector of sums.
  [[nodiscard]] constexpr std::int32_t weight_bytes() const {
    if (scheme == Scheme::bytes) return vector_bytes / 4;
    const bool widened =
        scheme == Scheme::byte_pairs || scheme == Scheme::doubles || scheme == Scheme::shorts;
    return widened ? vector_bytes / 2 : vector_bytes;
  }

  // Vectors of bias and requantization for one vector of sums.
  [[nodiscard]] constexpr std::int32_t fields() const {
    if (scheme == Scheme::floats) return 1;
    if (scheme == Scheme::doubles) return kWideFields;
    return is_neon() ? kNeonRescaleFields : kRescaleFields;
  }

  [[nodiscard]] constexpr VectorFormat broadcast() const {
    return {is_neon() ? vector_bytes : kBroadcastBytes, registers, scheme, target};
  }

  // A block holds the constants of `vectors` vectors of sums: a header vector that starts with its
  // Rescaling, and then, field by field and step by step, each vector's constants.
  [[nodiscard]] constexpr std::int32_t weights_offset(std::int32_t vectors) const {
    return (1 + vectors * fields()) * vector_bytes;
  }
  [[nodiscard]] constexpr std::int64_t block_bytes(std::int32_t vectors, std::int64_t steps) const {
    return round_up(weights_offset(vectors) + steps * vectors * weight_bytes(), vector_bytes);
  }
};

// Whether the scheme is exact for the problem's types and sizes.
bool suits(VectorFormat format, const ConvProblem& problem);

// Whether every weight, less its zero point, fits in int8.
bool has_byte_weights(const ConvProblem& problem);

// What Scheme::quads adds to such a weight to make it int8, if all channels share a zero point.
std::int32_t weight_offset(VectorFormat format, const ConvProblem& problem);

// What Scheme::quads adds to each stored input to give it the dot product's sign convention.
constexpr std::int32_t quad_input_offset(VectorFormat format, const ConvParams& p) {
  if (format.is_neon()) return p.type == DType::uint8 ? -128 : 0;
  return p.type == DType::int8 ? 128 : 0;
}

}  // namespace plumb
