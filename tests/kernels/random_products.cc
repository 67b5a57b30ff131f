#include "kernels/random_products.h"

#include <cmath>
#include <utility>

#include "core/bytes.h"
#include "core/dtype.h"
#include "kernels/api/number.h"

namespace plumb::test {
namespace {

using enum DType;

IntegerRange stored_range(const Tensor& tensor) {
  if (!tensor.is_4bit()) return range_of(tensor.type);
  return tensor.type == int8 ? IntegerRange{-8, 7} : IntegerRange{0, 15};
}

class ProductMaker {
 public:
  explicit ProductMaker(Random& random)
      : random_(random),
        data_(random.one_of({float32, float32, float32, int8, int8, uint8, int16})),
        rows_(random.one_of({1, 1, random.between(2, 15), random.between(2, 110)})),
        depth_(random.between(1, random.one_of({9, 70, rows_ > 15 ? 40 : 300}))),
        columns_(random.between(1, random.one_of({9, 40, rows_ > 15 ? 40 : 280}))) {}

  OneNode dense_layer() {
    OneNode node(Op::fully_connected);
    node.options<DenseOptions>().asymmetric_quantize_inputs = random_.percent(50);
    node.activation() =
        random_.one_of({Activation::none(), Activation::relu(), Activation::relu_n1_to_1()});
    const Tensor weights = weights_of(true, 0);
    add(node, operand(data_, {rows_, depth_}), false);
    add(node, weights, weights.encoding != Encoding::plain || random_.percent(80));
    if (random_.percent(70)) {
      const DType bias = data_ == float32                        ? float32
                         : data_ == int16 && random_.percent(50) ? int64
                                                                 : int32;
      Bytes value(columns_ * size_of(bias));
      for (std::int32_t i = 0; i < columns_; ++i) {
        if (bias == float32) store(value.data(), i, random_.signed_unit());
        if (bias == int32) store(value.data(), i, random_.between(-9000, 9000));
        if (bias == int64) store<std::int64_t>(value.data(), i, random_.between(-900000, 900000));
      }
      node.add_input({.type = bias, .shape = {columns_}}, value, random_.percent(80));
    }
    return finished(node, data_);
  }

  OneNode batch_product() {
    OneNode node(Op::batch_matmul);
    auto& options = node.options<BatchMatmulOptions>();
    options = {random_.percent(25), random_.percent(50), random_.percent(50)};
    Shape shapes[2];
    for (int axes = random_.between(0, rows_ > 15 ? 1 : 3); axes > 0; --axes) {
      const std::int32_t size = random_.between(1, 2);
      for (Shape& shape : shapes) {
        if (shape.rank() > 0 || random_.percent(80))
          shape.push_back(random_.percent(75) ? size : 1);
      }
    }
    const auto append = [](Shape& shape, std::int32_t first, std::int32_t second, bool swaps) {
      shape.push_back(swaps ? second : first);
      shape.push_back(swaps ? first : second);
    };
    append(shapes[0], rows_, depth_, options.adj_x);
    append(shapes[1], depth_, columns_, options.adj_y);
    Tensor right = weights_of(false, shapes[1].rank() - (options.adj_y ? 2 : 1));
    right.shape = shapes[1];
    add(node, operand(data_, shapes[0]), random_.percent(20));
    add(node, right, right.encoding != Encoding::plain || random_.percent(30));
    return finished(node, data_ == int8 && random_.percent(30) ? int32 : data_);
  }

  OneNode lookup() {
    const bool gathers = random_.percent(50);
    OneNode node(gathers ? Op::gather : Op::embedding_lookup);
    data_ = float32;
    Tensor table = narrow_weights(true, 0);
    table.weights_only |= gathers;
    Tensor output;
    if (table.is_4bit() && table.quant.block_size == 0 && !table.quant.per_channel()) {
      table.weights_only = false;
      output = {.type = table.type, .quant = table.quant};
    }
    Bytes indices(rows_ * sizeof(std::int32_t));
    for (std::int32_t i = 0; i < rows_; ++i)
      store(indices.data(), i, random_.between(0, columns_ - 1));
    if (gathers) add(node, table, true);
    node.add_input({.type = int32, .shape = {rows_}}, indices);
    if (!gathers) add(node, table, true);
    node.set_output(output);
    return node;
  }

 private:
  // Its real values are within about `reach` of zero.
  Tensor operand(DType type, const Shape& shape, float reach = 1) {
    Tensor made = {.type = type, .shape = shape};
    if (!is_quantized(type)) return made;
    const IntegerRange range = range_of(type);
    made.quant = {
        {reach * std::exp2(random_.signed_unit()) / static_cast<float>(range.max - range.min)},
        {type == int16 ? 0 : random_.between(range.min, range.max)}};
    return made;
  }

  // Of 8 or 4 bits, with one scale, one along `axis`, or one for each block.
  Tensor narrow_weights(bool may_have_blocks, int axis) {
    Tensor weights = {.type = int8,
                      .encoding = random_.percent(40) ? Encoding::nibbles : Encoding::plain,
                      .weights_only = data_ == float32 && random_.percent(45)};
    if (data_ == uint8 || (weights.weights_only && random_.percent(25))) weights.type = uint8;
    TensorQuantization& quant = weights.quant;
    std::int32_t scales = random_.percent(50) ? 1 : columns_;
    if (may_have_blocks && data_ == float32 && random_.percent(40)) {
      quant.block_size = random_.one_of({3, 8, 32, 32, 64});
      depth_ = round_up(depth_, quant.block_size);
      scales = columns_ * depth_ / quant.block_size;
    }
    weights.shape = {columns_, depth_};
    quant.axis = axis;
    const IntegerRange range = stored_range(weights);
    const bool has_zero_point = weights.type == uint8 || (data_ != float32 && random_.percent(40));
    const std::int32_t shared = has_zero_point ? random_.between(range.min, range.max) : 0;
    for (; scales > 0; --scales) {
      quant.scales.push_back(std::exp2(random_.signed_unit()) /
                             static_cast<float>(range.max - range.min));
      quant.zero_points.push_back(weights.weights_only ? random_.between(range.min, range.max)
                                                       : shared);
    }
    return weights;
  }

  Tensor weights_of(bool may_have_blocks, int axis) {
    const bool is_wide = size_of(data_) > 1 && random_.percent(30);
    return is_wide ? operand(data_, {columns_, depth_}) : narrow_weights(may_have_blocks, axis);
  }

  // Now and then all the integers are at one end of their range, where narrow sums would overflow.
  void add(OneNode& node, const Tensor& tensor, bool is_constant) {
    IntegerRange range = stored_range(tensor);
    if (data_ != float32 && random_.percent(20))
      range.min = range.max = random_.one_of({range.min, range.max});
    Bytes value(tensor.bytes());
    for (std::int64_t i = 0; i < tensor.shape.elements(); ++i) {
      tensor.type == float32
          ? store(value.data(), i, random_.signed_unit())
          : store_integer(tensor.type, value.data(), i, random_.between(range.min, range.max));
    }
    node.add_input(tensor, value, is_constant);
  }

  OneNode finished(OneNode& node, DType type) {
    // The last of these makes the ratio of the scales greater than one.
    const auto depth = static_cast<float>(depth_);
    node.set_output(
        operand(type, {}, random_.one_of({depth, std::sqrt(depth), std::sqrt(depth), 0.002F})));
    node.tolerance = 2e-5F;
    return std::move(node);
  }

  Random& random_;
  DType data_;
  std::int32_t rows_;
  std::int32_t depth_;
  std::int32_t columns_;
};

}  // namespace

OneNode random_product(Random& random) {
  ProductMaker maker(random);
  return random.percent(50) ? maker.dense_layer() : maker.batch_product();
}

OneNode random_lookup(Random& random) { return ProductMaker(random).lookup(); }

}  // namespace plumb::test
