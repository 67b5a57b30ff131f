// Packs blocks with lifetimes into one arena.
#pragma once

#include <cstdint>
#include <vector>

namespace plumb::plan {

struct Block {
  static constexpr std::int32_t kNone = -1;

  std::int64_t bytes = 0;
  std::int32_t first = 0;  // The steps in which it is alive, inclusive.
  std::int32_t last = 0;
  // A block that is written from its start in this one's last step, while this one is consumed from
  // its start. The two may overlap if this one begins at least `lead` bytes after it.
  std::int32_t heir = kNone;
  std::int64_t lead = 0;

  std::int64_t offset = 0;
};

struct Placement {
  std::int64_t arena_bytes = 0;
  std::vector<std::int64_t> step_bytes = {};  // What each step needs, however blocks are placed.
  bool is_crowded = false;  // So many blocks were alive at once that some share no bytes.
};

// Sets every offset to a multiple of `alignment`. The time is about linear in the number of blocks.
Placement place_blocks(std::vector<Block>& blocks, std::int64_t alignment);

// For each step, where the highest block that is alive in it ends.
std::vector<std::int64_t> tops_by_step(const std::vector<Block>& blocks);

}  // namespace plumb::plan
