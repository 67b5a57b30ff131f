#include "plan/weight_cache.h"

namespace plumb::plan {

std::optional<WeightCache::Place> WeightCache::find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(name);
  if (entry == entries_.end()) return std::nullopt;
  Block block = entry->second.block.lock();
  if (block == nullptr) return std::nullopt;
  return Place{std::move(block), entry->second.offset};
}

void WeightCache::add(const Block& block, const std::map<std::string, std::int64_t>& offsets) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) { return entry.second.block.expired(); });
  for (const auto& [name, offset] : offsets) entries_.try_emplace(name, Entry{block, offset});
}

}  // namespace plumb::plan
