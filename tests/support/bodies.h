// Adds an IF or a WHILE to a graph under construction.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/graph_builder.h"

namespace plumb::test {

using TensorIds = std::vector<TensorId>;

// Takes a body under construction and its inputs, and returns its outputs.
using BuildBody = std::function<TensorIds(GraphBuilder&, const TensorIds&)>;

TensorIds add_if(GraphBuilder& b, TensorId condition, const TensorIds& arguments,
                 const BuildBody& then, const BuildBody& otherwise);

// `step` runs `count` times, which is an int32 scalar. It sees only what is `carried`.
TensorIds add_counted_loop(GraphBuilder& b, TensorId count, const TensorIds& carried,
                           const BuildBody& step);

// A CALL_ONCE that gives the variable `name` a random value of this shape.
void add_initializer(GraphBuilder& b, const std::string& name, const Shape& shape);

}  // namespace plumb::test
