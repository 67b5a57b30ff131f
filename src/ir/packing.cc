#include "ir/packing.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace plumb::inline ir {
namespace {

std::string_view as_text(const SharedBytes& value) {
  return {reinterpret_cast<const char*>(value.bytes.data()), value.bytes.size()};
}

}  // namespace

PackingKey& PackingKey::add(const Tensor& constant) {
  PLUMB_DCHECK(constant.packing == nullptr);
  sources_.push_back(constant.data);
  return add_value(constant.type)
      .add_values(constant.shape)
      .add_values(constant.quant.scales)
      .add_values(constant.quant.zero_points)
      .add_value(constant.quant.axis)
      .add_value(constant.encoding)
      .add_value(constant.weights_only)
      .add_value(constant.data.bytes.size());
}

std::strong_ordering PackingKey::operator<=>(const PackingKey& other) const {
  if (const int order = values_.compare(other.values_); order != 0) return order <=> 0;
  // By now their sizes are equal. Different weights differ early, so this seldom reads far.
  const auto by_value = [](const SharedBytes& a, const SharedBytes& b) {
    return (a.bytes.data() == b.bytes.data() ? 0 : as_text(a).compare(as_text(b))) <=> 0;
  };
  return std::lexicographical_compare_three_way(
      sources_.begin(), sources_.end(), other.sources_.begin(), other.sources_.end(), by_value);
}

std::string PackingKey::fingerprint(std::span<const std::byte> file) const {
  PackingKey named = *this;
  for (const SharedBytes& source : sources_) {
    const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(source.bytes.data()) -
                                 reinterpret_cast<std::uintptr_t>(file.data());
    const bool is_in_file = place < file.size();
    named.add_value(is_in_file)
        .add_value(is_in_file ? place : std::hash<std::string_view>()(as_text(source)));
  }
  return std::move(named.values_);
}

SharedBytes value_of(const Tensor& constant) {
  if (constant.packing == nullptr) return constant.data;
  std::vector<std::byte> bytes(constant.bytes());
  constant.packing->write(bytes.data());
  return share(std::move(bytes));
}

}  // namespace plumb::inline ir
