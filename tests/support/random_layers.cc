#include "support/random_layers.h"

#include <algorithm>

#include "support/random_operators.h"

namespace plumb::test {

TensorId RandomLayers::partner_of(TensorId x) {
  return *std::ranges::find(tensors_, builder_.shape(x),
                            [&](TensorId id) { return builder_.shape(id); });
}

TensorId RandomLayers::window(TensorId x, std::int32_t channels) {
  ConvShape conv = {channels, pick(1, 4), pick(0, 3) == 0 ? pick(2, 3) : 1,
                    pick(0, 4) == 0 ? 2 : 1};
  const Shape shape = builder_.shape(x);
  const bool fits = std::min(shape[1], shape[2]) > (conv.filter - 1) * conv.dilation;
  if (fits && pick(0, 2) == 0) conv.padding = Padding::valid();
  if (shape[3] < 8 && pick(0, 3) == 0) conv.multiplier = pick(2, 3);
  return builder_.conv(x, conv);
}

TensorId RandomLayers::squeeze_and_excite(TensorId x) {
  const TensorId mean =
      builder_.add(Op::mean, {x, builder_.integers({2}, {1, 2})}, ReduceOptions{.keep_dims = true});
  return builder_.add(Op::mul, {x, builder_.conv(mean, {builder_.shape(x)[3]})});
}

TensorId RandomLayers::concatenate(TensorId x) {
  std::vector<TensorId> parts = {x};
  for (int more = pick(1, 5); more > 0; --more)
    parts.push_back(builder_.conv(x, {pick(1, 3), pick(1, 3)}));
  return builder_.conv(builder_.add(Op::concatenation, parts, ConcatenationOptions{.axis = 3}),
                       {pick(1, 6)});
}

TensorId RandomLayers::concatenate_with_partner(TensorId x) {
  return builder_.add(Op::concatenation, {partner_of(x), x},
                      ConcatenationOptions{.axis = pick(1, 3)});
}

TensorId RandomLayers::split(TensorId x) {
  const std::int32_t axis = pick(1, 3);
  if (builder_.shape(x)[axis] % 2 != 0) return x;
  const std::vector<TensorId> halves = builder_.split(x, axis);
  tensors_.push_back(halves[0]);
  return halves[1];
}

TensorId RandomLayers::resize(TensorId x) {
  return builder_.add(Op::resize_nearest_neighbor,
                      {x, builder_.integers({2}, {pick(1, 40), pick(1, 14)})});
}

TensorId RandomLayers::mirror(TensorId x) {
  return builder_.add(Op::mirror_pad,
                      {x, builder_.integers({4, 2}, {0, 0, pick(0, 1), 0, 1, pick(0, 1), 0, 0})},
                      MirrorPadOptions{.symmetric = true});
}

TensorId RandomLayers::filter_by_mean(TensorId x) {
  const TensorId mean = builder_.add(Op::mean, {x, builder_.integers({3}, {0, 1, 2})},
                                     ReduceOptions{.keep_dims = true});
  return builder_.add(Op::depthwise_conv_2d, {x, mean}, ConvOptions{.padding = Padding::same()});
}

TensorId RandomLayers::grow(TensorId x) {
  const Shape shape = builder_.shape(x);
  switch (pick(0, 22)) {
    case 0:
    case 1:
      return window(x, pick(1, 12));
    case 2:
    case 3:
      return window(x, 0);
    case 4:
      return builder_.residual(x, pick(1, 4));
    case 5:
      return builder_.add(pick(0, 1) == 0 ? Op::add : Op::sub, {x, partner_of(x)});
    case 6:
      return builder_.add(pick(0, 1) == 0 ? Op::relu6 : Op::relu, {x});
    case 7:
      return builder_.add(
          pick(0, 1) == 0 ? Op::max_pool_2d : Op::average_pool_2d, {x},
          PoolOptions{
              .padding = Padding::same(), .stride = {pick(1, 2), 1}, .filter = {pick(1, 3), 2}});
    case 8:
      return builder_.pad(x, pick(0, 3), pick(0, 3));
    case 9:
      return builder_.reshape(
          x, pick(0, 1) == 0 ? shape : Shape{shape[0], shape[2], shape[1], shape[3]});
    case 10:
      return squeeze_and_excite(x);
    case 11:
      return concatenate(x);
    case 12:
      return concatenate_with_partner(x);
    case 13:
      return split(x);
    case 14:
      return resize(x);
    case 15:
      return mirror(x);
    case 16:
      return filter_by_mean(x);
    case 17:
      return builder_.add(Op::transpose, {x, builder_.integers({4}, {0, 2, 1, 3})});
    case 18:
      return builder_.add(Op::leaky_relu, {x}, LeakyReluOptions{.alpha = 0.25F});
    case 19:
      return builder_.add(Op::mul, {x, builder_.constant({shape[3]})});
    default:
      return add_unusual_operators(builder_, *this, x);
  }
}

}  // namespace plumb::test
