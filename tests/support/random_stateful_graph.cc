#include "support/random_stateful_graph.h"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "support/graph_builder.h"
#include "support/random_layers.h"

namespace plumb::test {
namespace {

constexpr int kMaxDepth = 2;  // Of bodies within bodies.

// What all the graphs of one model share.
struct Model {
  std::mt19937 random;
  DType type;
  int variables = 0;
};

// Builds the model's own graph, or a body. Its first input is `turn`, an int32 scalar that changes
// from one run or iteration to the next.
// NOLINTBEGIN(misc-no-recursion): no deeper than kMaxDepth.
class Scope {
 public:
  Scope(Model& model, int depth)
      : model_(model), depth_(depth), builder_(model.type, model.random()) {}

  Graph make_model() {
    tensors_ = {builder_.input({pick(0, 7) == 0 ? 2 : 1, pick(1, 9), pick(1, 5), pick(1, 6)})};
    const TensorId counter = builder_.handle("turn");
    turn_ = builder_.read(counter, {.type = DType::int32});
    builder_.assign(counter, next(turn_));
    grow(pick(2, 8));
    std::vector<TensorId> outputs = {tensors_.back()};
    while (pick(0, 1) == 0) outputs.push_back(any_tensor());
    return builder_.finish(outputs);
  }

 private:
  RandomLayers layers() { return {builder_, tensors_, model_.random}; }
  std::int32_t pick(std::int32_t min, std::int32_t max) { return layers().pick(min, max); }
  TensorId any_tensor() { return layers().any_tensor(); }
  TensorId scalar(std::int32_t value) { return builder_.integers({}, {value}); }
  TensorId next(TensorId counter) {
    return builder_.compute(Op::add, {counter, scalar(1)}, DType::int32);
  }

  void grow(int nodes) {
    for (; nodes > 0; --nodes) {
      const TensorId x = pick(0, 3) == 0 ? any_tensor() : tensors_.back();
      tensors_.push_back(grow_from(x));
    }
  }

  TensorId grow_from(TensorId x) {
    switch (pick(0, depth_ < kMaxDepth ? 11 : 8)) {
      case 0:
      case 1:
        return stream(x);
      case 2:
        return remember(x);
      case 3:
        return builder_.rows(x, pick(0, builder_.shape(x)[1] - 1), 1);
      case 4:
        return builder_.add(Op::add, {x, shaped_like(x)});
      case 5:
        return update_a_row(x);
      case 9:
        return branch(x);
      case 10:
      case 11:
        return loop(x);
      default:
        return layers().grow(x);
    }
  }

  // Any tensor, brought to this shape if it has another.
  TensorId with_shape(const Shape& shape) {
    TensorId x = any_tensor();
    if (builder_.shape(x)[0] != shape[0]) return builder_.constant(shape);
    if (builder_.shape(x)[3] != shape[3]) x = builder_.conv(x, {shape[3]});
    if (builder_.shape(x) == shape) return x;
    return builder_.add(Op::resize_nearest_neighbor,
                        {x, builder_.integers({2}, {shape[1], shape[2]})});
  }
  TensorId shaped_like(TensorId x) { return with_shape(builder_.shape(x)); }

  TensorId update_a_row(TensorId x) {
    const TensorId start =
        builder_.compute(Op::mul, {turn_, builder_.integers({4}, {0, 1, 0, 0})}, DType::int32);
    return builder_.add(Op::dynamic_update_slice, {x, builder_.rows(shaped_like(x), 0, 1), start});
  }

  TensorId new_handle() { return builder_.handle("v" + std::to_string(model_.variables++)); }

  // A layer with a history of rows, in either of the two ways in which files have one.
  TensorId stream(TensorId x) {
    Shape shape = builder_.shape(x);
    const std::int32_t frame = shape[1];
    const std::int32_t history = pick(1, 3 * frame + 2);
    const bool keeps_all = pick(0, 2) == 0;
    shape = {shape[0], history + (keeps_all ? frame : 0), shape[2], shape[3]};
    const TensorId handle = new_handle();
    TensorId past = builder_.read(handle, builder_.activation(shape));
    if (keeps_all) past = builder_.rows(past, frame, history);
    const TensorId window =
        builder_.add(Op::concatenation, {past, x}, ConcatenationOptions{.axis = 1});
    const TensorId kept = keeps_all ? window : builder_.rows(window, frame, history);
    builder_.assign(handle, kept);
    if (pick(0, 5) == 0) tensors_.push_back(pick(0, 1) == 0 ? kept : window);
    if (pick(0, 4) == 0)
      return builder_.add(Op::max_pool_2d, {window},
                          PoolOptions{.padding = Padding::same(), .filter = {3, 1}});
    return builder_.conv(window, {pick(0, 4), pick(1, 4), pick(1, 2)});
  }

  // A variable that is read, and gets a value that may or may not depend on what was read.
  TensorId remember(TensorId x) {
    const TensorId handle = new_handle();
    const TensorId before = builder_.read(handle, builder_.activation(builder_.shape(x)));
    tensors_.push_back(before);
    const TensorId mixed = builder_.add(Op::sub, {x, before});
    builder_.assign(handle, pick(0, 1) == 0 ? mixed : shaped_like(x));
    return pick(0, 2) == 0 ? builder_.add(Op::add, {mixed, before}) : mixed;
  }

  std::vector<TensorId> arguments_with(TensorId x) {
    std::vector<TensorId> arguments = {x};
    while (pick(0, 1) == 0) arguments.push_back(pick(0, 1) == 0 ? any_tensor() : shaped_like(x));
    return arguments;
  }

  // A scope whose inputs are `turn` and then tensors like the arguments.
  Scope enter(const std::vector<TensorId>& arguments) {
    Scope body(model_, depth_ + 1);
    body.turn_ = body.builder_.input(Tensor{.type = DType::int32});
    for (const TensorId id : arguments) {
      body.tensors_.push_back(body.builder_.input(builder_.shape(id)));
    }
    return body;
  }

  TensorId branch(TensorId x) {
    std::vector<TensorId> arguments = arguments_with(x);
    const TensorId rest = builder_.compute(Op::floor_mod, {turn_, scalar(2)}, DType::int32);
    Node node = {
        .op = Op::if_else,
        .inputs = {builder_.compute(Op::equal, {rest, scalar(pick(0, 1))}, DType::boolean), turn_}};
    node.inputs.insert(node.inputs.end(), arguments.begin(), arguments.end());
    const std::vector<Shape> shapes = {builder_.shape(x), builder_.shape(any_tensor())};
    for (int side = 0; side < 2; ++side) {
      Scope body = enter(arguments);
      body.grow(pick(0, 3));
      const std::vector<TensorId> results = {body.with_shape(shapes[0]),
                                             body.with_shape(shapes[1])};
      node.bodies.push_back(body.builder_.finish(results));
    }
    const std::vector<TensorId> results = builder_.append(
        std::move(node), {builder_.activation(shapes[0]), builder_.activation(shapes[1])});
    tensors_.push_back(results[1]);
    return results[0];
  }

  // The count of iterations depends on `turn`, and may be 0.
  TensorId loop(TensorId x) {
    const std::vector<TensorId> arguments = arguments_with(x);
    Scope condition = enter(arguments);
    const TensorId goes_on = condition.builder_.compute(
        Op::less, {condition.turn_, condition.scalar(pick(1, 3))}, DType::boolean);

    Scope body = enter(arguments);
    body.grow(pick(0, 3));
    std::vector<TensorId> carried = {body.next(body.turn_)};
    std::vector<Tensor> results = {{.type = DType::int32}};
    for (const TensorId id : arguments) {
      carried.push_back(body.with_shape(builder_.shape(id)));
      results.push_back(builder_.activation(builder_.shape(id)));
    }
    Node node = {.op = Op::while_loop,
                 .inputs = {builder_.compute(Op::floor_mod, {turn_, scalar(3)}, DType::int32)},
                 .bodies = {condition.builder_.finish({goes_on}), body.builder_.finish(carried)}};
    node.inputs.insert(node.inputs.end(), arguments.begin(), arguments.end());
    const std::vector<TensorId> last = builder_.append(std::move(node), results);
    tensors_.insert(tensors_.end(), last.begin() + 2, last.end());
    return last[1];
  }

  Model& model_;
  int depth_;
  GraphBuilder builder_;
  TensorId turn_ = kAbsent;
  std::vector<TensorId> tensors_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Graph random_stateful_graph(std::uint32_t seed) {
  Model model = {std::mt19937(seed), seed % 3 == 0 ? DType::float32 : DType::int8};
  return Scope(model, 0).make_model();
}

}  // namespace plumb::test
