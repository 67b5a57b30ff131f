#include "ir/packing.h"

#include <algorithm>
#include <utility>

namespace plumb::inline ir {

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
  const auto by_address = [](const SharedBytes& a, const SharedBytes& b) {
    return std::compare_three_way()(a.bytes.data(), b.bytes.data());
  };
  const std::strong_ordering order = std::lexicographical_compare_three_way(
      sources_.begin(), sources_.end(), other.sources_.begin(), other.sources_.end(), by_address);
  return std::is_neq(order) ? order : values_.compare(other.values_) <=> 0;
}

SharedBytes value_of(const Tensor& constant) {
  if (constant.packing == nullptr) return constant.data;
  std::vector<std::byte> bytes(constant.bytes());
  constant.packing->write(bytes.data());
  return share(std::move(bytes));
}

}  // namespace plumb::inline ir
