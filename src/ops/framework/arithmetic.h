// What the arithmetic operators share: checks of types and scales, and the choice of a kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "core/fixed_point.h"
#include "kernels/api/unary.h"
#include "kernels/vector/arithmetic/arithmetic.h"
#include "ops/framework/operator.h"

// The vector kernel `function` if the target has vectors, or else the reference's of that name.
#define PLUMB_SIMD_OR_REFERENCE(target, function) \
  PLUMB_SIMD_KERNEL(target, function, PLUMB_KERNEL(reference, function))

namespace plumb::ops {

// The first input has one of `types`, and the output has the same.
Status check_same_type(const NodeView& view, std::initializer_list<DType> types);

// Whether a tensor's integers have a scale, or need one: int16 may also stand for itself.
bool is_scaled(const Tensor& tensor);

// One scale and zero point of a tensor. `role` names the tensor in an error.
Result<Affine> channel_affine(const Tensor& tensor, const char* role, std::size_t channel);

// Likewise, for a tensor that may have only one.
Result<Affine> affine_of(const Tensor& tensor, const char* role);

// Fails if the ratio is not a number, or needs more than `most_shift`.
Result<Multiplier> checked_multiplier(double ratio,
                                      std::int32_t most_shift = Multiplier::kMaxShift);

// Whether TFLite takes `scale` for 2^exponent.
bool is_near_power_of_two(float scale, std::int32_t exponent);

// The bounds of the fused activation. As in TFLite, an open end is the last finite float.
RealRange fused_real_bounds(const NodeView& view);
Result<IntegerRange> fused_stored_bounds(const NodeView& view);

// Makes work items of rows if there are enough, else of columns, else of `granule` blocks.
Domain split_outermost(Domain domain, std::int32_t granule);

// The fewest neighbouring elements that are worth a work item: a vector of bytes.
inline constexpr std::int32_t kElementGranule = 64;

// `portable`, unless the target is the reference.
Kernel scalar_kernel(Target target, Kernel reference, Kernel portable);

// A kernel and its own constants, which follow the geometry in its parameters.
struct Recipe {
  Kernel kernel = {};
  std::vector<std::byte> constants = {};

  template <class Value>
  void append(const Value& value) {
    constants.resize(constants.size() + sizeof value);
    store(constants.data() + constants.size() - sizeof value, 0, value);
  }
};

template <class Constants>
Recipe make_recipe(Kernel kernel, const Constants& constants) {
  Recipe recipe = {kernel};
  recipe.append(constants);
  return recipe;
}

// Checks a node, and chooses how to compute it.
using Chooser = Result<Recipe>(const NodeView&, Target);

}  // namespace plumb::ops
