#include "plan/arena/placement.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "core/bytes.h"

namespace plumb::plan {
namespace {

// Beyond this many blocks alive at once, the longest-lived gets bytes that it shares with no other.
// That bounds the pairs to consider, and no real model comes near it.
constexpr std::size_t kMostAlive = 96;

using Indices = std::vector<std::int32_t>;

Indices all_indices(std::size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::int32_t count_steps(const std::vector<Block>& blocks) {
  std::int32_t steps = 0;
  for (const Block& block : blocks) steps = std::max(steps, block.last + 1);
  return steps;
}

std::vector<std::int64_t> bytes_by_step(const std::vector<Block>& blocks, std::int64_t alignment) {
  std::vector<std::int64_t> bytes(count_steps(blocks) + 1);
  const auto add = [&](std::int32_t first, std::int32_t last, std::int64_t amount) {
    bytes[first] += amount;
    bytes[last + 1] -= amount;
  };
  for (const Block& block : blocks) {
    const std::int64_t size = round_up(block.bytes, alignment);
    add(block.first, block.last, size);
    if (block.heir == Block::kNone) continue;
    const std::int64_t heir_size = round_up(blocks[block.heir].bytes, alignment);
    const std::int64_t lead = round_up(std::max<std::int64_t>(block.lead, 0), alignment);
    add(block.last, block.last, -std::clamp<std::int64_t>(heir_size - lead, 0, size));
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  bytes.pop_back();
  return bytes;
}

class Placer {
 public:
  Placer(const std::vector<Block>& blocks, std::int64_t alignment)
      : blocks_(blocks), alignment_(alignment), rivals_(blocks.size()), is_apart_(blocks.size()) {
    Indices by_birth = all_indices(blocks.size());
    std::ranges::stable_sort(by_birth, {}, [&](std::int32_t k) { return blocks[k].first; });
    Indices alive;
    for (const std::int32_t index : by_birth) {
      if (blocks[index].bytes == 0) continue;
      std::erase_if(alive, [&](std::int32_t k) { return blocks[k].last < blocks[index].first; });
      alive.push_back(index);
      if (alive.size() > kMostAlive) set_longest_lived_apart(alive);
      if (is_apart_[index]) continue;
      for (const std::int32_t other : alive) {
        if (other == index) continue;
        rivals_[index].push_back(other);
        rivals_[other].push_back(index);
      }
    }
  }

  // Gives each block in turn the lowest free offset, or the highest below `ceiling` if that hugs
  // the end more closely. Heirs go before the blocks that they replace, and as low as they can.
  std::int64_t place(const Indices& order, std::int64_t ceiling) {
    offsets_.assign(blocks_.size(), kUnplaced);
    std::int64_t top = 0;
    Indices lineage;
    for (std::int32_t index : order) {
      for (; index != Block::kNone && offsets_[index] == kUnplaced; index = blocks_[index].heir) {
        lineage.push_back(index);
      }
      const bool is_alone = lineage.size() == 1 && blocks_[lineage[0]].heir == Block::kNone;
      for (; !lineage.empty(); lineage.pop_back()) {
        const std::int32_t next = lineage.back();
        if (is_apart_[next]) continue;
        offsets_[next] = find_offset(next, is_alone ? ceiling : 0);
        top = std::max(top, offsets_[next] + blocks_[next].bytes);
      }
    }
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      if (!is_apart_[index]) continue;
      offsets_[index] = round_up(top, alignment_);
      top = offsets_[index] + blocks_[index].bytes;
    }
    return top;
  }

  [[nodiscard]] const std::vector<std::int64_t>& offsets() const { return offsets_; }
  [[nodiscard]] bool is_crowded() const { return std::ranges::count(is_apart_, true) > 0; }

 private:
  static constexpr std::int64_t kUnplaced = -1;

  void set_longest_lived_apart(Indices& alive) {
    const auto longest = std::ranges::max_element(
        alive, {}, [&](std::int32_t k) { return std::pair(blocks_[k].last, blocks_[k].first); });
    is_apart_[*longest] = true;
    alive.erase(longest);
  }

  // Fills `forbidden_` with the open intervals in which the block may not begin.
  void list_forbidden_offsets(std::int32_t index) {
    const Block& block = blocks_[index];
    forbidden_.clear();
    for (const std::int32_t other : rivals_[index]) {
      const std::int64_t offset = offsets_[other];
      if (offset == kUnplaced) continue;
      const Block& rival = blocks_[other];
      const std::int64_t below =
          rival.heir == index ? std::min(rival.lead, block.bytes) : block.bytes;
      const std::int64_t above =
          block.heir == other ? std::min(block.lead, rival.bytes) : rival.bytes;
      forbidden_.emplace_back(offset - below, offset + above);
    }
  }

  std::int64_t find_offset(std::int32_t index, std::int64_t ceiling) {
    list_forbidden_offsets(index);
    std::ranges::sort(forbidden_);
    std::int64_t lowest = 0;
    for (const auto& [begin, end] : forbidden_) {
      if (begin < lowest && lowest < end) lowest = round_up(end, alignment_);
    }
    const std::int64_t highest = (ceiling - blocks_[index].bytes) / alignment_ * alignment_;
    const auto blocks_highest = [&](const auto& interval) {
      return interval.first < highest && highest < interval.second;
    };
    const bool hugs_ceiling =
        0 < lowest && lowest < highest && std::ranges::none_of(forbidden_, blocks_highest);
    return hugs_ceiling ? highest : lowest;
  }

  const std::vector<Block>& blocks_;
  std::int64_t alignment_;
  std::vector<Indices> rivals_;  // The blocks that are alive with each.
  std::vector<bool> is_apart_;
  std::vector<std::int64_t> offsets_;
  std::vector<std::pair<std::int64_t, std::int64_t>> forbidden_;
};

// No one greedy rule suits every graph, and each takes microseconds.
enum class Rule : std::uint8_t { largest_first, busiest_step_first, earliest_first };
constexpr int kRounds = 4;

Indices order_by(Rule rule, const std::vector<Block>& blocks,
                 const std::vector<std::int64_t>& step_bytes) {
  Indices order = all_indices(blocks.size());
  std::ranges::sort(order, {}, [&](std::int32_t index) {
    const Block& block = blocks[index];
    const std::int64_t busiest = std::max(step_bytes[block.first], step_bytes[block.last]);
    const std::int64_t key = rule == Rule::largest_first        ? 0
                             : rule == Rule::busiest_step_first ? -busiest
                                                                : block.first;
    return std::tuple(key, -block.bytes, block.first, index);
  });
  return order;
}

}  // namespace

Placement place_blocks(std::vector<Block>& blocks, std::int64_t alignment) {
  if (blocks.empty()) return {};
  Placement placement = {std::numeric_limits<std::int64_t>::max(),
                         bytes_by_step(blocks, alignment)};
  const std::int64_t least = std::ranges::max(placement.step_bytes);
  Placer placer(blocks, alignment);
  placement.is_crowded = placer.is_crowded();
  // Each round retries every rule, with the blocks that rose too high under it moved to the front.
  std::vector<std::pair<Indices, std::int64_t>> trials;
  for (const Rule rule : {Rule::largest_first, Rule::busiest_step_first, Rule::earliest_first}) {
    const Indices order = order_by(rule, blocks, placement.step_bytes);
    trials.insert(trials.end(), {{order, 0}, {order, least}});
  }
  for (int round = 0; round < kRounds; ++round) {
    for (auto& [order, ceiling] : trials) {
      const std::int64_t top = placer.place(order, ceiling);
      if (top < placement.arena_bytes) {
        placement.arena_bytes = top;
        for (std::size_t k = 0; k < blocks.size(); ++k) blocks[k].offset = placer.offsets()[k];
      }
      if (top <= least || placement.is_crowded) return placement;
      std::stable_partition(order.begin(), order.end(), [&](std::int32_t k) {
        return placer.offsets()[k] + blocks[k].bytes > least;
      });
    }
  }
  return placement;
}

std::vector<std::int64_t> tops_by_step(const std::vector<Block>& blocks) {
  std::vector<Block> by_birth = blocks;
  std::ranges::sort(by_birth, {}, &Block::first);
  auto next = by_birth.begin();
  std::priority_queue<std::pair<std::int64_t, std::int32_t>> ends_and_last_steps;
  std::vector<std::int64_t> tops(count_steps(blocks));
  ends_and_last_steps.emplace(0, tops.size());
  for (std::int32_t step = 0; step < std::ssize(tops); ++step) {
    for (; next != by_birth.end() && next->first == step; ++next) {
      ends_and_last_steps.emplace(next->offset + next->bytes, next->last);
    }
    while (ends_and_last_steps.top().second < step) ends_and_last_steps.pop();
    tops[step] = ends_and_last_steps.top().first;
  }
  return tops;
}

}  // namespace plumb::plan
