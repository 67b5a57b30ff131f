// Table rows for the vector loop nests, in any format.
#pragma once

#include "kernels/vector/depthwise/adapters/repeating.h"
#include "kernels/vector/depthwise/adapters/transposing.h"
#include "kernels/vector/depthwise/flat/packer.h"
#include "kernels/vector/depthwise/indirect/packer.h"
#include "kernels/vector/depthwise/paired/packer.h"
#include "kernels/vector/depthwise/sliding/packer.h"
#include "kernels/vector/depthwise/zipped/packer.h"
#include "kernels/vector/gemm/packer.h"

namespace plumb {

template <VectorFormat kFormat, const VectorNest& kNest>
constexpr ConvKernel vector_kernel(Kernel entry, Target target) {
  return {entry, target, [](const ConvProblem& problem) { return kNest.accepts(kFormat, problem); },
          [](const ConvProblem& problem) { return kNest.needs(kFormat, problem); },
          [](const ConvProblem& problem, const ConvWeights& weights, std::byte* data) {
            kNest.pack(kFormat, problem, weights, data);
          }};
}

// A nest within another, whose functions take it as their first argument.
template <const VectorNest& kInner, auto kAccepts, auto kNeeds, auto kPack>
inline constexpr VectorNest kWrapped = {
    [](VectorFormat format, const ConvProblem& p) { return kAccepts(kInner, format, p); },
    [](VectorFormat format, const ConvProblem& p) { return kNeeds(kInner, format, p); },
    [](VectorFormat format, const ConvProblem& p, const ConvWeights& weights, std::byte* data) {
      kPack(kInner, format, p, weights, data);
    }};

template <const VectorNest& kInner>
inline constexpr const VectorNest& kTransposing =
    kWrapped<kInner, accepts_transposing, needs_transposing, pack_transposing>;

// As run_adapted is.
template <const VectorNest& kInner>
inline constexpr const VectorNest& kAdapted =
    kTransposing<kWrapped<kInner, accepts_repeating, needs_repeating, pack_repeating>>;

inline constexpr VectorNest kSlidingNest = {sliding_accepts, sliding_needs, pack_sliding};
inline constexpr VectorNest kPairedNest = {paired_accepts, paired_needs, pack_paired};
inline constexpr VectorNest kZippedNest = {zipped_accepts, zipped_needs, pack_zipped};
inline constexpr VectorNest kIndirectNest = {indirect_accepts, indirect_needs, pack_indirect};
inline constexpr VectorNest kFlatNest = {flat_accepts, flat_needs, pack_flat};
inline constexpr VectorNest kGemmNest = {gemm_accepts, gemm_needs, pack_gemm};

template <VectorFormat kFormat>
inline constexpr auto kSliding = vector_kernel<kFormat, kAdapted<kSlidingNest>>;
template <VectorFormat kFormat>
inline constexpr auto kPaired = vector_kernel<kFormat, kAdapted<kPairedNest>>;
template <VectorFormat kFormat>
inline constexpr auto kZipped = vector_kernel<kFormat, kAdapted<kZippedNest>>;
template <VectorFormat kFormat>
inline constexpr auto kIndirect = vector_kernel<kFormat, kTransposing<kIndirectNest>>;
template <VectorFormat kFormat>
inline constexpr auto kFlat = vector_kernel<kFormat, kTransposing<kFlatNest>>;
template <VectorFormat kFormat>
inline constexpr auto kGemm = vector_kernel<kFormat, kGemmNest>;

}  // namespace plumb
