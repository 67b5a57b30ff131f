// A layer of the benchmark: its spec, seeded data and right output.
#pragma once

#include <algorithm>
#include <cmath>
#include <istream>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "conv/problem.h"
#include "core/half.h"
#include "plumb/owning_conv.h"

namespace plumb::opencl {

using Bytes = std::vector<std::byte>;

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message());
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

// Its padding is SAME.
class Layer {
 public:
  // False at the end of the input.
  bool read(std::istream& line) {
    std::string op;
    std::string type;
    std::string layout;
    std::string activation;
    Shape in = {0, 0, 0, 0};
    Shape filter = {0, 0, 0, 0};
    line >> op >> type >> layout >> in[0] >> in[1] >> in[2] >> in[3] >> filter[0] >> filter[1] >>
        filter[2] >> spec.stride.height >> spec.dilation.height >> activation;
    if (!line) return false;
    kind = op == "CONV_2D" ? conv::ConvKind::regular : conv::ConvKind::depthwise;
    filter[3] = kind == conv::ConvKind::regular ? in[3] : std::exchange(filter[0], 1);
    const DType stored = type == "int8"      ? DType::int8
                         : type == "float16" ? DType::float16
                                             : DType::float32;
    spec.layout = layout == "nchw" ? Layout::nchw : Layout::nhwc;
    spec.input = {layout == "nchw" ? Shape{in[0], in[3], in[1], in[2]} : in, stored, {0.02F, -9}};
    spec.filter = {filter, stored};
    spec.output = {.type = stored, .quant = {0.03F, activation == "RELU6" ? -128 : 5}};
    spec.stride.width = spec.stride.height;
    spec.dilation.width = spec.dilation.height;
    spec.padding = Padding::same();
    spec.activation = activation == "RELU6" ? Activation::relu6() : Activation::none();
    spec.bias_type = stored == DType::int8 ? DType::int32 : DType::float32;
    make_data();
    return true;
  }

  // Throws unless `output` is what Plumb's CPU kernels give.
  void check(const char* who, const Bytes& output) const {
    const DType type = spec.input.type;
    const auto value = [&](const Bytes& bytes, std::size_t i) -> float {
      if (type == DType::int8) return load<std::int8_t>(bytes.data(), i);
      return type == DType::float16 ? static_cast<float>(load<Half>(bytes.data(), i))
                                    : load<float>(bytes.data(), i);
    };
    const float tolerance = type == DType::int8 ? 0 : type == DType::float16 ? 2e-3F : 1e-4F;
    for (std::size_t i = 0; i < expected.size() / size_of(type); ++i) {
      const float wanted = value(expected, i);
      if (std::abs(value(output, i) - wanted) <= tolerance * std::max(1.0F, std::abs(wanted)))
        continue;
      throw std::runtime_error(std::string(who) + " is wrong in element " + std::to_string(i));
    }
  }

  conv::ConvKind kind = conv::ConvKind::regular;
  ConvSpec spec;
  ConvProblem problem;
  Bytes input;
  Bytes weights;
  Bytes bias;
  Bytes expected;

 private:
  Bytes random_values(std::int64_t count, DType type, float magnitude) {
    Bytes bytes(count * size_of(type));
    for (std::int64_t i = 0; i < count; ++i) {
      const int number = static_cast<int>(random_() % 255) - 127;
      const float real = static_cast<float>(number) * magnitude / 127;
      if (type == DType::int8) store(bytes.data(), i, static_cast<std::int8_t>(number));
      if (type == DType::int32) store(bytes.data(), i, number * 20);
      if (type == DType::float16) store(bytes.data(), i, Half(real));
      if (type == DType::float32) store(bytes.data(), i, real);
    }
    return bytes;
  }

  template <class Conv>
  void compute_expected() {
    must(must(Owning<Conv>::create(spec, weights, bias)).run(input, expected));
  }

  void make_data() {
    spec.filter.quant = {1e-3F};
    problem = must(conv::make_problem(kind, spec));
    const float magnitude = 1.7F / std::sqrt(static_cast<float>(problem.terms()));
    scales_.resize(problem.output_channels());
    for (float& scale : scales_) scale = magnitude / static_cast<float>(100 + random_() % 100);
    spec.filter.quant = per_channel(scales_);
    input = random_values(spec.input.shape.elements(), spec.input.type, 3);
    weights = random_values(spec.filter.shape.elements(), spec.filter.type, magnitude);
    bias = random_values(problem.output_channels(), *spec.bias_type, 1);
    expected.resize(conv::output_bytes(problem));
    kind == conv::ConvKind::regular ? compute_expected<plumb::Conv2D>()
                                    : compute_expected<plumb::DepthwiseConv2D>();
  }

  std::minstd_rand random_;
  std::vector<float> scales_;
};

}  // namespace plumb::opencl
