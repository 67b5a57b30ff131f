#include "support/random_operators.h"

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace plumb::test {
namespace {

class UnusualOperators {
 public:
  UnusualOperators(GraphBuilder& builder, RandomLayers& layers, TensorId x)
      : builder_(builder), layers_(layers), x_(x), shape_(builder.shape(x)) {}

  TensorId of_any_type() {
    switch (layers_.pick(0, 7)) {
      case 0:
        return greater_of_two();
      case 1:
        return builder_.add(Op::reverse_v2, {x_, vector({layers_.pick(0, 3)})});
      case 2:
        return spread_channel();
      case 3:
        return moving_rows();
      case 4:
        return replaced_row();
      case 5:
        return reversed_start();
      case 6:
        return builder_.add(Op::gather, {x_, vector({shape_[1] - 1, 0, shape_[1] / 2})},
                            GatherOptions{.axis = 1});
      default:
        return first_result({.op = Op::topk_v2,
                             .inputs = {x_, builder_.integers({}, {layers_.pick(1, shape_[3])})}},
                            {builder_.activation({}), {.type = DType::int32}});
    }
  }

  TensorId of_floats() {
    switch (layers_.pick(0, 9)) {
      case 0:
        return builder_.add(layers_.pick(0, 1) == 0 ? Op::sin : Op::cos, {x_});
      case 1:
        return builder_.add(Op::log_softmax, {x_});
      case 2:
        return builder_.add(Op::atan2,
                            {builder_.add(Op::pow, {x_, builder_.real(2)}), builder_.real(1)});
      case 3:
        return builder_.add(Op::cumsum, {x_, builder_.integers({}, {0})},
                            CumsumOptions{.reverse = true});
      case 4:
        return builder_.add(Op::local_response_normalization, {x_},
                            ResponseNormOptions{2, 1, 0.5F, 0.75F});
      case 5:
        return convolution_3d();
      case 6:
        return spectrum();
      case 7:
        return pooled_twice();
      case 8:
        return builder_.add(Op::unsorted_segment_sum,
                            {x_, vector(std::vector(shape_[0], 1)), builder_.integers({}, {2})});
      default:
        if (shape_[3] % 2 != 0) return x_;
        return builder_.add(Op::rope,
                            {x_, builder_.constant({shape_[3]}), builder_.constant({shape_[3]})});
    }
  }

 private:
  TensorId vector(const std::vector<std::int32_t>& values) {
    return builder_.integers({static_cast<std::int32_t>(values.size())}, values);
  }

  TensorId first_result(Node node, const std::vector<Tensor>& results) {
    return builder_.infer(builder_.append(std::move(node), results))[0];
  }

  // `values` as a vector that no pass can fold, since they are multiplied by whether a number from
  // the data equals itself.
  TensorId from_data(const std::vector<std::int32_t>& values) {
    const TensorId max = builder_.add(Op::reduce_max, {x_, vector({0, 1, 2, 3})});
    const TensorId is_itself = builder_.compute(Op::equal, {max, max}, DType::boolean);
    const TensorId one = builder_.compute(Op::cast, {is_itself}, DType::int32);
    return builder_.compute(Op::mul, {one, vector(values)}, DType::int32);
  }

  TensorId greater_of_two() {
    const TensorId other = builder_.constant({layers_.pick(0, 1) == 0 ? shape_[3] : 1});
    const TensorId is_greater = builder_.compute(Op::greater, {x_, other}, DType::boolean);
    return builder_.add(Op::select_v2, {is_greater, x_, other});
  }

  TensorId spread_channel() {
    const TensorId channel =
        builder_.add(Op::slice, {x_, vector({0, 0, 0, 0}), vector({-1, -1, -1, 1})});
    return builder_.add(Op::broadcast_to,
                        {channel, vector({shape_[0], shape_[1], shape_[2], layers_.pick(1, 5)})});
  }

  TensorId moving_rows() {
    const std::int32_t count = layers_.pick(1, shape_[1]);
    const TensorId begins = from_data({0, layers_.pick(0, shape_[1] - count), 0, 0});
    // The builder infers each node at once, before any pass has given it examples.
    const SliceOptions options = {{{{0, 0, 0, 0}, {-1, count, -1, -1}}}};
    return builder_.add(Op::slice, {x_, begins, vector({-1, count, -1, -1})}, options);
  }

  TensorId replaced_row() {
    const TensorId start = from_data({0, layers_.pick(0, shape_[1]), 0, 0});
    return builder_.add(Op::dynamic_update_slice, {x_, builder_.rows(x_, 0, 1), start});
  }

  TensorId reversed_start() {
    const TensorId lengths = from_data(std::vector(shape_[0], layers_.pick(0, shape_[1])));
    return builder_.add(Op::reverse_sequence, {x_, lengths}, ReverseSequenceOptions{1, 0});
  }

  // The rows of `x` are the depth, and its columns the height.
  TensorId convolution_3d() {
    const auto [images, depth, height, channels] =
        std::array{shape_[0], shape_[1], shape_[2], shape_[3]};
    const TensorId volume = builder_.reshape(x_, {images, depth, height, 1, channels});
    const Conv3DOptions options = {.padding = Padding::same(), .depth_stride = layers_.pick(1, 2)};
    const std::int32_t taps = layers_.pick(1, 3);
    const TensorId result =
        layers_.pick(0, 1) == 0
            ? builder_.add(Op::conv_3d, {volume, builder_.constant({taps, 2, 1, channels, 2})},
                           options)
            : builder_.add(Op::conv_3d_transpose,
                           {vector({images, depth * options.depth_stride, height, 1, 2}),
                            builder_.constant({taps, 2, 1, 2, channels}), volume},
                           options);
    return builder_.reshape(result, {images, -1, height, 2});
  }

  TensorId spectrum() {
    const TensorId lengths = vector({1 << layers_.pick(0, 2), 2 << layers_.pick(0, 2)});
    const TensorId frequencies = builder_.compute(Op::rfft2d, {x_, lengths}, DType::complex64);
    constexpr Op kParts[] = {Op::complex_abs, Op::real, Op::imag};
    return builder_.add(kParts[layers_.pick(0, 2)], {frequencies});
  }

  // Pooling again forgets the positions, which do jump.
  TensorId pooled_twice() {
    const PoolOptions options = {Padding::same(), {2, 2}, {2, 2}};
    const Tensor result = builder_.activation({});
    const std::vector<TensorId> pooled = builder_.infer(
        builder_.append({.op = Op::max_pooling_with_argmax_2d, .inputs = {x_}, .options = options},
                        {result, result}));
    return builder_.add(Op::max_pool_2d, {builder_.add(Op::max_unpooling_2d, pooled, options)},
                        options);
  }

  GraphBuilder& builder_;
  RandomLayers& layers_;
  TensorId x_;
  Shape shape_;
};

}  // namespace

TensorId add_unusual_operators(GraphBuilder& builder, RandomLayers& layers, TensorId x) {
  UnusualOperators operators(builder, layers, x);
  const bool is_float = builder.tensor(x).type == DType::float32;
  return is_float && layers.pick(0, 2) != 0 ? operators.of_floats() : operators.of_any_type();
}

}  // namespace plumb::test
