// Packs allocations into one arena.
//
// An allocation is a number of bytes that are needed from one step to another. Two conflict if they
// are alive in the same step, and must then lie apart:
//
//     offset
//        ^        +-----------------+
//        |        |        B        |            B conflicts with A and with C,
//        |  +-----+-----+-----+-----+-----+
//        |  |     A     |     |     C     |      but C can take the bytes of A.
//        +--+-----------+-----+-----------+--> step
//
// No arena can be smaller than the bytes of its busiest step, and finding the smallest is NP-hard.
// So allocations are placed one by one, each at the lowest offset that is free of conflicts, in a
// few different orders. The search ends when one of them reaches that bound.
#pragma once

#include <cstdint>
#include <vector>

namespace plumb::plan {

struct Allocation {
  static constexpr std::int32_t kNone = -1;

  std::int64_t bytes = 0;
  std::int32_t first = 0;  // The steps in which it is alive, inclusive.
  std::int32_t last = 0;
  // An allocation that is written from its start in this one's last step, while this one is
  // consumed from its start. The two may overlap if this one begins at least `lead` bytes after it.
  std::int32_t successor = kNone;
  std::int64_t lead = 0;

  std::int64_t offset = 0;
};

struct Placement {
  std::int64_t arena_bytes = 0;
  std::vector<std::int64_t> step_bytes =
      {};                   // What each step needs, however allocations are placed.
  bool is_crowded = false;  // So many allocations were alive at once that some share no bytes.
};

// Sets every offset to a multiple of `alignment`. The time is about linear in the number of
// allocations.
Placement place_allocations(std::vector<Allocation>& allocations, std::int64_t alignment);

// For each step, where the highest allocation that is alive in it ends.
std::vector<std::int64_t> tops_by_step(const std::vector<Allocation>& allocations);

}  // namespace plumb::plan
