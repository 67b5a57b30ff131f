// The largest model that a file may hold. Shape::kMaxRank and kMaxBytes bound each tensor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace plumb::formats {

// In all the graphs of a Module, which has a copy of a subgraph for each use.
inline constexpr std::size_t kMaxOperators = 100'000;
inline constexpr std::size_t kMaxTensors = 400'000;

// Tables may share a string or a vector, and operators a subgraph, so a small file could describe a
// model of any size. Apart from its constants, the model may be this much larger than the file.
inline constexpr std::uint64_t kSharingAllowance = 64 << 20;

inline constexpr std::size_t kMaxSignatures = 1000;

// How deep bodies may lie within bodies.
inline constexpr std::size_t kMaxNesting = 16;

}  // namespace plumb::formats
