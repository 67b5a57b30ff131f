// Constants that are rearranged for a kernel, and whose bytes are written only when they have their
// final place.
#pragma once

#include <compare>
#include <cstddef>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ir/graph.h"

namespace plumb::inline ir {

// All that some packed bytes depend on. Equal keys stand for equal bytes, which are stored once. So
// a key must leave out what differs between the uses of one weight, such as the input's shape.
class PackingKey {
 public:
  // `layout` names the arrangement. The name of the kernel that reads it will do.
  explicit PackingKey(std::string_view layout) { add_values(layout); }

  // A constant's type, shape, quantization and value. A default Tensor stands for an absent one.
  PackingKey& add(const Tensor& constant);

  // Numbers, or structs that have no padding.
  template <class T>
  PackingKey& add_value(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    values_.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }
  template <class Values>
  PackingKey& add_values(const Values& values) {
    add_value(std::end(values) - std::begin(values));
    const std::span all(std::begin(values), std::end(values));
    static_assert(std::is_trivially_copyable_v<typename decltype(all)::value_type>);
    values_.append(reinterpret_cast<const char*>(all.data()), all.size_bytes());
    return *this;
  }

  // Constants are compared by value, so it does not matter which tensor, subgraph or pass they came
  // from. The key keeps them alive.
  std::strong_ordering operator<=>(const PackingKey& other) const;

  // The key as bytes that keep nothing alive. A constant within `file` is named by its place there,
  // and any other by a 64-bit hash of its value.
  [[nodiscard]] std::string fingerprint(std::span<const std::byte> file) const;

 private:
  std::string values_;
  std::vector<SharedBytes> sources_;
};

// Writes packed bytes, which arrive zeroed. It holds all that it needs by value.
using PackFunction = std::function<void(std::byte*)>;

struct Packing {
  PackingKey key;
  PackFunction write;
};

// The value of any constant, which is packed now if it has a Packing.
SharedBytes value_of(const Tensor& constant);

}  // namespace plumb::inline ir
