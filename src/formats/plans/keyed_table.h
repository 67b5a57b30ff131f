// The encoding that ONE's metadata tables share: in 32-bit words, a count of entries, and then for
// each its key, its length and its words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "plumb/result.h"

namespace plumb::formats {

using KeyedTable = std::map<std::uint32_t, std::vector<std::uint32_t>>;

Result<KeyedTable> decode_keyed_table(std::span<const std::byte> bytes);
std::vector<std::byte> encode_keyed_table(const KeyedTable& table);

}  // namespace plumb::formats
