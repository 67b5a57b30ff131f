#include "support/bodies.h"

#include <utility>

namespace plumb::test {
namespace {

Tensor without_value(Tensor tensor) {
  tensor.data = {};
  return tensor;
}

Graph build_body(GraphBuilder& outer, const TensorIds& arguments, const BuildBody& build) {
  GraphBuilder body(outer.activation({}).type);
  TensorIds inputs;
  for (const TensorId id : arguments) inputs.push_back(body.input(without_value(outer.tensor(id))));
  return body.finish(build(body, inputs));
}

}  // namespace

TensorIds add_if(GraphBuilder& b, TensorId condition, const TensorIds& arguments,
                 const BuildBody& then, const BuildBody& otherwise) {
  Node node = {.op = Op::if_else,
               .inputs = arguments,
               .bodies = {build_body(b, arguments, then), build_body(b, arguments, otherwise)}};
  node.inputs.insert(node.inputs.begin(), condition);
  std::vector<Tensor> results;
  const Graph& branch = node.bodies[0];
  for (const TensorId id : branch.outputs) results.push_back(without_value(branch.tensors[id]));
  return b.append(std::move(node), results);
}

TensorIds add_counted_loop(GraphBuilder& b, TensorId count, const TensorIds& carried,
                           const BuildBody& step) {
  TensorIds inputs = {b.integers({}, {0}), count};
  inputs.insert(inputs.end(), carried.begin(), carried.end());
  const auto is_below_count = [](GraphBuilder& body, const TensorIds& in) {
    return TensorIds{body.compute(Op::less, {in[0], in[1]}, DType::boolean)};
  };
  const auto count_and_step = [&](GraphBuilder& body, const TensorIds& in) {
    TensorIds out = step(body, {in.begin() + 2, in.end()});
    const TensorId next = body.compute(Op::add, {in[0], body.integers({}, {1})}, DType::int32);
    out.insert(out.begin(), {next, in[1]});
    return out;
  };
  std::vector<Tensor> results;
  for (const TensorId id : inputs) results.push_back(without_value(b.tensor(id)));
  const TensorIds outputs = b.append(
      {.op = Op::while_loop,
       .inputs = inputs,
       .bodies = {build_body(b, inputs, is_below_count), build_body(b, inputs, count_and_step)}},
      results);
  return {outputs.begin() + 2, outputs.end()};
}

void add_initializer(GraphBuilder& b, const std::string& name, const Shape& shape) {
  const auto assign = [&](GraphBuilder& body, const TensorIds& /*none*/) {
    const TensorId handle = body.handle(name);
    body.assign(handle, body.constant(shape));
    return TensorIds();
  };
  b.append({.op = Op::call_once, .bodies = {build_body(b, {}, assign)}}, {});
}

}  // namespace plumb::test
