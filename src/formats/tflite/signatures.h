// How a file presents its graphs to a caller: names, and dimensions left open.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/module.h"
#include "plumb/result.h"

namespace plumb::schema {
struct Signature;
}  // namespace plumb::schema

namespace plumb::formats {

// Gives a signature that has its graph the key and the names of `stored`. It changes nothing if it
// fails.
Status read_names(const schema::Signature& stored, Signature& signature);

// For each tensor of a subgraph: its shape with -1 for an open dimension, or nothing.
Result<std::vector<std::vector<std::int32_t>>> read_open_shapes(const SharedBytes& file,
                                                                std::uint32_t subgraph);

}  // namespace plumb::formats
