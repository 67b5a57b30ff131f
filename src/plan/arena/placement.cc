#include "plan/arena/placement.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "core/bytes.h"
#include "core/check.h"

namespace plumb::plan {
namespace {

// Beyond this many allocations alive at once, the longest-lived gets bytes that it shares with no
// other. That bounds the pairs to consider, and so keeps the time linear.
constexpr std::size_t kMaxAlive = 96;

using Indices = std::vector<std::int32_t>;

Indices all_indices(std::size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::int32_t count_steps(const std::vector<Allocation>& allocations) {
  std::int32_t steps = 0;
  for (const Allocation& allocation : allocations) steps = std::max(steps, allocation.last + 1);
  return steps;
}

// What each step needs: its allocations, less what a successor can share.
std::vector<std::int64_t> bytes_by_step(const std::vector<Allocation>& allocations,
                                        std::int64_t alignment) {
  std::vector<std::int64_t> bytes(count_steps(allocations) + 1);
  const auto add = [&](std::int32_t first, std::int32_t last, std::int64_t amount) {
    bytes[first] += amount;
    bytes[last + 1] -= amount;
  };
  for (const Allocation& allocation : allocations) {
    PLUMB_DCHECK(allocation.bytes >= 0 && 0 <= allocation.first &&
                 allocation.first <= allocation.last);
    const std::int64_t size = round_up(allocation.bytes, alignment);
    add(allocation.first, allocation.last, size);
    if (allocation.successor == Allocation::kNone) continue;
    const std::int64_t successor_size =
        round_up(allocations[allocation.successor].bytes, alignment);
    const std::int64_t lead = round_up(std::max<std::int64_t>(allocation.lead, 0), alignment);
    add(allocation.last, allocation.last,
        -std::clamp<std::int64_t>(successor_size - lead, 0, size));
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  bytes.pop_back();
  return bytes;
}

class Placer {
 public:
  Placer(const std::vector<Allocation>& allocations, std::int64_t alignment)
      : allocations_(allocations),
        alignment_(alignment),
        conflicts_(allocations.size()),
        is_apart_(allocations.size()) {
    Indices by_first_step = all_indices(allocations.size());
    std::ranges::stable_sort(by_first_step, {},
                             [&](std::int32_t k) { return allocations[k].first; });
    Indices alive;
    for (const std::int32_t index : by_first_step) {
      if (allocations[index].bytes == 0) continue;
      std::erase_if(alive,
                    [&](std::int32_t k) { return allocations[k].last < allocations[index].first; });
      alive.push_back(index);
      if (alive.size() > kMaxAlive) set_longest_lived_apart(alive);
      if (is_apart_[index]) continue;
      for (const std::int32_t other : alive) {
        if (other == index) continue;
        conflicts_[index].push_back(other);
        conflicts_[other].push_back(index);
      }
    }
  }

  // Gives each allocation in turn the lowest free offset, and returns the size of the arena. With a
  // `ceiling`, one that cannot lie at the very bottom lies at the very top if it can, which keeps
  // the free bytes between them together. A successor is placed before the allocation that it
  // overlaps, and as low as it can be.
  std::int64_t place(const Indices& order, std::int64_t ceiling) {
    offsets_.assign(allocations_.size(), kUnplaced);
    std::int64_t top = 0;
    Indices successors;
    for (std::int32_t index : order) {
      for (; index != Allocation::kNone && offsets_[index] == kUnplaced;
           index = allocations_[index].successor) {
        successors.push_back(index);
      }
      const bool is_alone =
          successors.size() == 1 && allocations_[successors[0]].successor == Allocation::kNone;
      for (; !successors.empty(); successors.pop_back()) {
        const std::int32_t next = successors.back();
        if (is_apart_[next]) continue;
        offsets_[next] = find_offset(next, is_alone ? ceiling : 0);
        top = std::max(top, offsets_[next] + allocations_[next].bytes);
      }
    }
    for (std::size_t index = 0; index < allocations_.size(); ++index) {
      if (!is_apart_[index]) continue;
      offsets_[index] = round_up(top, alignment_);
      top = offsets_[index] + allocations_[index].bytes;
    }
    return top;
  }

  [[nodiscard]] const std::vector<std::int64_t>& offsets() const { return offsets_; }
  [[nodiscard]] bool is_crowded() const { return std::ranges::count(is_apart_, true) > 0; }

 private:
  static constexpr std::int64_t kUnplaced = -1;

  void set_longest_lived_apart(Indices& alive) {
    const auto longest = std::ranges::max_element(alive, {}, [&](std::int32_t k) {
      return std::pair(allocations_[k].last, allocations_[k].first);
    });
    is_apart_[*longest] = true;
    alive.erase(longest);
  }

  // Fills `forbidden_` with the open intervals in which the allocation may not begin.
  void list_forbidden_offsets(std::int32_t index) {
    const Allocation& allocation = allocations_[index];
    forbidden_.clear();
    for (const std::int32_t other : conflicts_[index]) {
      const std::int64_t offset = offsets_[other];
      if (offset == kUnplaced) continue;
      const Allocation& placed = allocations_[other];
      const std::int64_t below =
          placed.successor == index ? std::min(placed.lead, allocation.bytes) : allocation.bytes;
      const std::int64_t above =
          allocation.successor == other ? std::min(allocation.lead, placed.bytes) : placed.bytes;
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
    const std::int64_t highest = (ceiling - allocations_[index].bytes) / alignment_ * alignment_;
    const auto covers_highest = [&](const auto& interval) {
      return interval.first < highest && highest < interval.second;
    };
    const bool fits_under_ceiling =
        0 < lowest && lowest < highest && std::ranges::none_of(forbidden_, covers_highest);
    return fits_under_ceiling ? highest : lowest;
  }

  const std::vector<Allocation>& allocations_;
  std::int64_t alignment_;
  std::vector<Indices> conflicts_;  // The allocations that are alive with each.
  std::vector<bool> is_apart_;      // Whether it goes above all others, for there being too many.
  std::vector<std::int64_t> offsets_;
  std::vector<std::pair<std::int64_t, std::int64_t>> forbidden_;
};

// No one greedy rule suits every graph, and each takes microseconds.
enum class Rule : std::uint8_t { largest_first, busiest_step_first, earliest_first };
// A round takes as long as six placements, so their number is kept small.
constexpr int kRounds = 4;

Indices order_by(Rule rule, const std::vector<Allocation>& allocations,
                 const std::vector<std::int64_t>& step_bytes) {
  Indices order = all_indices(allocations.size());
  std::ranges::sort(order, {}, [&](std::int32_t index) {
    const Allocation& allocation = allocations[index];
    const std::int64_t busiest =
        std::max(step_bytes[allocation.first], step_bytes[allocation.last]);
    const std::int64_t key = rule == Rule::largest_first        ? 0
                             : rule == Rule::busiest_step_first ? -busiest
                                                                : allocation.first;
    return std::tuple(key, -allocation.bytes, allocation.first, index);
  });
  return order;
}

}  // namespace

Placement place_allocations(std::vector<Allocation>& allocations, std::int64_t alignment) {
  if (allocations.empty()) return {};
  Placement placement = {std::numeric_limits<std::int64_t>::max(),
                         bytes_by_step(allocations, alignment)};
  const std::int64_t lower_bound = std::ranges::max(placement.step_bytes);
  Placer placer(allocations, alignment);
  placement.is_crowded = placer.is_crowded();
  // Each round retries every rule, with the allocations that rose too high under it moved to the
  // front.
  std::vector<std::pair<Indices, std::int64_t>> trials;
  for (const Rule rule : {Rule::largest_first, Rule::busiest_step_first, Rule::earliest_first}) {
    const Indices order = order_by(rule, allocations, placement.step_bytes);
    trials.insert(trials.end(), {{order, 0}, {order, lower_bound}});
  }
  for (int round = 0; round < kRounds; ++round) {
    for (auto& [order, ceiling] : trials) {
      const std::int64_t top = placer.place(order, ceiling);
      if (top < placement.arena_bytes) {
        placement.arena_bytes = top;
        for (std::size_t k = 0; k < allocations.size(); ++k)
          allocations[k].offset = placer.offsets()[k];
      }
      if (top <= lower_bound || placement.is_crowded) return placement;
      std::stable_partition(order.begin(), order.end(), [&](std::int32_t k) {
        return placer.offsets()[k] + allocations[k].bytes > lower_bound;
      });
    }
  }
  return placement;
}

std::vector<std::int64_t> tops_by_step(const std::vector<Allocation>& allocations) {
  std::vector<Allocation> by_first_step = allocations;
  std::ranges::sort(by_first_step, {}, &Allocation::first);
  auto next = by_first_step.begin();
  std::priority_queue<std::pair<std::int64_t, std::int32_t>> ends_and_last_steps;
  std::vector<std::int64_t> tops(count_steps(allocations));
  ends_and_last_steps.emplace(0, tops.size());
  for (std::int32_t step = 0; step < std::ssize(tops); ++step) {
    for (; next != by_first_step.end() && next->first == step; ++next) {
      ends_and_last_steps.emplace(next->offset + next->bytes, next->last);
    }
    while (ends_and_last_steps.top().second < step) ends_and_last_steps.pop();
    tops[step] = ends_and_last_steps.top().first;
  }
  return tops;
}

}  // namespace plumb::plan
