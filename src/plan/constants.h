// Lays out and fills the one blob of constants that all entry points share.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/plan.h"
#include "platform/aligned_bytes.h"

namespace plumb::plan {

// Offsets in the blob, for one plan.
struct ConstantOffsets {
  static constexpr std::int64_t kNone = -1;

  std::vector<std::int64_t> params = {};   // By time.
  std::vector<std::int64_t> tensors = {};  // By TensorId.
  std::vector<TensorId> stored = {};       // The tensors that are the first to have their offsets.
  std::int64_t end = 0;                    // Of this plan's part of the blob.
};

// Each task's parameters lie beside the tensors that it is the first to read, so a run goes through
// the blob once, from start to end. Bytes that several tensors share are stored once.
std::vector<ConstantOffsets> place_constants(std::span<const Plan> plans, std::int64_t alignment);

Result<platform::AlignedBytes> pack_constants(std::span<const Plan> plans,
                                              std::span<const ConstantOffsets> offsets);

}  // namespace plumb::plan
