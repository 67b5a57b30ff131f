// How an operator's definition gets a kernel from the table.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/check.h"
#include "core/target.h"
#include "kernels/table/families.h"

namespace plumb::ops {

// The row that a family chose for some parameters, and those parameters as bytes.
struct BoundKernel {
  table::FamilyId family = {};
  Kernel kernel = {};
  std::vector<std::byte> params = {};
  std::size_t scratch_bytes = 0;
};

// `head` and then `tail`.
std::vector<std::byte> joined_bytes(std::span<const std::byte> head,
                                    std::span<const std::byte> tail);

// Some row must accept the parameters. One always does, unless the family is a shortcut.
template <class Family>
BoundKernel bind_kernel(const Family& family, Target target, const typename Family::Params& params,
                        std::span<const typename Family::Tail> tail = {}) {
  static_assert(std::is_trivially_copyable_v<typename Family::Params>);
  const auto* const row = family.choose(params, features_of(target));
  PLUMB_DCHECK(row != nullptr);
  return {family.id, row->kernel,
          joined_bytes(std::as_bytes(std::span(&params, 1)), std::as_bytes(tail)),
          static_cast<std::size_t>(row->scratch_bytes(params))};
}

// What to compute, apart from where: a family and its constants, which become a BoundKernel once
// the geometry of the operands is known.
template <class Geometry>
class Recipe {
 public:
  template <class Constants, class Tail>
  Recipe(const table::Family<ParamsOf<Geometry, Constants>, Tail>& family,
         const std::type_identity_t<Constants>& constants,
         std::vector<std::type_identity_t<Tail>> tail = {})
      : bind_([&family, constants, tail = std::move(tail)](Target target, const Geometry& where) {
          return bind_kernel(family, target, {where, constants}, tail);
        }) {}

  // For a family that has no constants.
  template <class Tail>
  explicit Recipe(const table::Family<Geometry, Tail>& family,
                  std::vector<std::type_identity_t<Tail>> tail = {})
      : bind_([&family, tail = std::move(tail)](Target target, const Geometry& where) {
          return bind_kernel(family, target, where, tail);
        }) {}

  [[nodiscard]] BoundKernel bind(Target target, const Geometry& geometry) const {
    return bind_(target, geometry);
  }

 private:
  std::function<BoundKernel(Target, const Geometry&)> bind_;
};

using UnaryRecipe = Recipe<Items>;
using BinaryRecipe = Recipe<Broadcast>;

// Whether an operator may take another way to the same bytes than its definition does. The target
// `reference` may not, so that it can judge those ways.
inline bool allows_shortcuts(Target target) { return features_of(target).has(Feature::tuned); }

// Whether the target has any kernel of a family that is a shortcut, whatever it accepts.
template <class Family>
bool offers(Target target, const Family& family) {
  const Features available = features_of(target);
  return std::ranges::any_of(
      family.rows, [&](const auto& row) { return available.has_all(row.kernel.features); });
}

}  // namespace plumb::ops
