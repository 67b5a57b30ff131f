// Lets the Programs that are compiled from one model, such as for several shapes of its inputs,
// share their packed weights.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "ir/graph.h"
#include "ir/packing.h"
#include "platform/aligned_bytes.h"

namespace plumb::plan {

// It owns no weights: it only finds those that some Program still has. It is thread-safe.
class WeightCache {
 public:
  // A *block* holds the weights that one Program was the first to need.
  using Block = std::shared_ptr<const platform::AlignedBytes>;

  struct Place {
    Block block;
    std::int64_t offset = 0;
  };

  // `file` is the model's, and is kept alive. Constants that lie in it are recognized without being
  // read.
  explicit WeightCache(SharedBytes file = {}) : file_(std::move(file)) {}

  [[nodiscard]] std::string name_of(const PackingKey& key) const {
    return key.fingerprint(file_.bytes);
  }

  [[nodiscard]] std::optional<Place> find(const std::string& name) const;

  // `offsets` are those of the weights in `block`, by name.
  void add(const Block& block, const std::map<std::string, std::int64_t>& offsets);

 private:
  struct Entry {
    std::weak_ptr<const platform::AlignedBytes> block;
    std::int64_t offset = 0;
  };

  const SharedBytes file_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace plumb::plan
