#pragma once

#include <cstdint>

#include "kernels/api/attention.h"

namespace plumb::reference {

KernelFunction attention;

// It keeps the scores of one query.
inline std::int64_t attention_scratch_bytes(const AttentionParams& p) {
  return std::int64_t{p.key_count} * 4;
}

}  // namespace plumb::reference
