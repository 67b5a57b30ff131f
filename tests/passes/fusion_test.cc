// Formulas are fused in every form that converters write, and only where they mean the same.
// tests/goldens/families/formulas.py has the awkward data.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "passes/rewriting.h"
#include "passes/rewritten.h"

namespace plumb::test {
namespace {

using testing::Contains;
using testing::Not;

// A float32 graph in which each ADD and MUL has its operands in a random order.
class Formula : public GraphBuilder {
 public:
  explicit Formula(std::uint32_t seed = 0) : GraphBuilder(DType::float32), random_(seed) {}

  TensorId plus(TensorId a, TensorId b) { return commuted(Op::add, a, b); }
  TensorId times(TensorId a, TensorId b) { return commuted(Op::mul, a, b); }
  TensorId minus(TensorId a, TensorId b) { return add(Op::sub, {a, b}); }
  TensorId of(Op op, TensorId a) { return add(op, {a}); }

  TensorId reduce(Op op, TensorId a, const std::vector<std::int32_t>& axes, bool keep = true) {
    return add(op, {a, listed(axes)}, ReduceOptions{keep});
  }
  TensorId transpose(TensorId a, const std::vector<std::int32_t>& order) {
    return add(Op::transpose, {a, listed(order)});
  }
  TensorId slice(TensorId a, const std::vector<std::int32_t>& begin,
                 const std::vector<std::int32_t>& size) {
    return add(Op::slice, {a, listed(begin), listed(size)});
  }
  TensorId product(TensorId a, TensorId b, bool adj_y = false) {
    return add(Op::batch_matmul, {a, b}, BatchMatmulOptions{.adj_y = adj_y});
  }
  TensorId softmax(TensorId a, float beta = 1) {
    return add(Op::softmax, {a}, SoftmaxOptions{beta});
  }

  TensorId booleans(const Shape& shape) {
    const TensorId id = constant(shape);
    std::vector<std::byte> values(shape.elements());
    for (std::byte& value : values) value = static_cast<std::byte>(random_() % 2);
    tensor(id) = {.type = DType::boolean, .shape = shape, .data = share(values)};
    return id;
  }

  TensorId polynomial(TensorId x, const std::vector<float>& terms) {
    TensorId sum = real(terms[0]);
    for (std::size_t k = 1; k < terms.size(); ++k) sum = plus(times(sum, x), real(terms[k]));
    return sum;
  }

  // 1 / sqrt(variance + epsilon).
  TensorId inverse_deviation(TensorId x, TensorId mean, const std::vector<std::int32_t>& axes) {
    const TensorId variance = reduce(Op::mean, add(Op::squared_difference, {x, mean}), axes);
    return of(Op::rsqrt, plus(variance, real(1e-3F)));
  }

  TensorId normalized(TensorId x, const std::vector<std::int32_t>& axes = {-1}) {
    const TensorId mean = reduce(Op::mean, x, axes);
    return times(minus(x, mean), inverse_deviation(x, mean, axes));
  }

 private:
  TensorId listed(const std::vector<std::int32_t>& values) {
    return integers({static_cast<std::int32_t>(values.size())}, values);
  }
  TensorId commuted(Op op, TensorId a, TensorId b) {
    return random_() % 2 == 0 ? add(op, {a, b}) : add(op, {b, a});
  }

  std::mt19937 random_;
};

using Form = std::function<TensorId(Formula&, TensorId x)>;

void expect_fused(Op op, const std::vector<Form>& forms) {
  for (std::size_t k = 0; k < forms.size(); ++k) {
    for (std::uint32_t seed = 0; seed < 4; ++seed) {
      Formula f(seed);
      const TensorId result = forms[k](f, f.input({2, 5, 19}));
      EXPECT_EQ(rewritten(f.finish({result})), Ops{op}) << "form " << k << ", seed " << seed;
    }
  }
}

TEST(Fusion, MakesLayerNorms) {
  const Form over_two_axes = [](Formula& f, TensorId x) {
    return f.times(f.normalized(x, {1, 2}), f.constant({5, 19}));
  };
  const Form of_keras = [](Formula& f, TensorId x) {
    const TensorId mean = f.reduce(Op::mean, x, {2});
    const TensorId gain = f.times(f.inverse_deviation(x, mean, {2}), f.constant({19}));
    const TensorId offset = f.plus(f.times(f.of(Op::neg, mean), gain), f.constant({1, 1, 19}));
    return f.of(Op::relu, f.plus(f.times(x, gain), offset));
  };
  const Form of_torch = [](Formula& f, TensorId x) {
    const TensorId mean = f.reduce(Op::mean, x, {2}, false);
    const TensorId r = f.inverse_deviation(x, f.reshape(mean, {2, 5, 1}), {2});
    const TensorId offset = f.minus(f.real(0), f.times(f.reshape(r, {2, 5}), mean));
    const TensorId normal = f.plus(f.times(x, r), f.reshape(offset, {2, 5, 1}));
    return f.plus(f.times(normal, f.constant({19})), f.constant({19}));
  };
  const Form of_onnx = [](Formula& f, TensorId x) {
    const TensorId centered = f.minus(x, f.reduce(Op::mean, x, {-1}));
    const TensorId variance = f.reduce(Op::mean, f.add(Op::pow, {centered, f.real(2)}), {-1});
    const TensorId root = f.of(Op::sqrt, f.plus(variance, f.real(1e-5F)));
    return f.plus(f.times(f.add(Op::div, {centered, root}), f.real(3)), f.constant({19}));
  };
  expect_fused(Op::layer_norm, {over_two_axes, of_keras, of_torch, of_onnx});
}

TEST(Fusion, MakesRmsNorms) {
  const Form by_sum = [](Formula& f, TensorId x) {
    const TensorId mean = f.times(f.reduce(Op::sum, f.times(x, x), {2}), f.real(1.0F / 19));
    return f.times(f.times(x, f.of(Op::rsqrt, f.plus(mean, f.real(1e-6F)))), f.constant({19}));
  };
  const Form by_division = [](Formula& f, TensorId x) {
    const TensorId mean = f.reduce(Op::mean, f.of(Op::square, x), {2});
    return f.add(Op::div, {x, f.of(Op::sqrt, f.plus(mean, f.real(0.5F)))});
  };
  expect_fused(Op::rms_norm, {by_sum, by_division});
}

TensorId gelu_by_tanh(Formula& f, TensorId x, float cubic) {
  const TensorId sum = f.plus(x, f.times(f.add(Op::pow, {x, f.real(3)}), f.real(cubic)));
  const TensorId step = f.plus(f.real(1), f.of(Op::tanh, f.times(sum, f.real(0.7978846F))));
  return f.times(f.times(x, f.real(0.5F)), step);
}

TEST(Fusion, MakesGeluAndSwish) {
  const Form by_tanh = [](Formula& f, TensorId x) { return gelu_by_tanh(f, x, 0.044715F); };
  const Form factored = [](Formula& f, TensorId x) {
    const TensorId bracket = f.plus(f.real(1), f.times(f.times(f.real(0.044715F), x), x));
    const TensorId tanh = f.of(Op::tanh, f.times(f.times(x, f.real(0.7978846F)), bracket));
    return f.times(x, f.times(f.plus(tanh, f.real(1)), f.real(0.5F)));
  };
  const Form by_erf = [](Formula& f, TensorId x) {
    const TensorId z = f.add(Op::div, {x, f.real(1.4142135F)});
    const TensorId size = f.of(Op::abs, z);
    const TensorId t =
        f.add(Op::div, {f.real(1), f.plus(f.real(1), f.times(f.real(0.3275911F), size))});
    const TensorId series =
        f.polynomial(t, {1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F});
    const TensorId bell = f.of(Op::exp, f.times(f.of(Op::neg, size), size));
    const TensorId erf =
        f.times(f.of(Op::sign, z), f.minus(f.real(1), f.times(f.times(series, t), bell)));
    return f.times(f.times(x, f.plus(erf, f.real(1))), f.real(0.5F));
  };
  const Form by_quotient = [](Formula& f, TensorId x) {
    const TensorId below = f.add(Op::minimum, {f.times(x, f.real(0.70710677F)), f.real(4)});
    const TensorId z = f.add(Op::maximum, {below, f.real(-4)});
    const TensorId square = f.times(z, z);
    const TensorId above =
        f.polynomial(square, {-2.7261424e-10F, 2.7706815e-08F, -2.1010239e-06F, -5.6925062e-05F,
                              -7.3499064e-04F, -2.9545999e-03F, -1.6096033e-02F});
    const TensorId under = f.polynomial(square, {-1.4566072e-05F, -2.1337405e-04F, -1.6828270e-03F,
                                                 -7.3733293e-03F, -1.4264739e-02F});
    const TensorId erf = f.add(Op::div, {f.times(z, above), under});
    return f.times(f.times(x, f.real(0.5F)), f.plus(erf, f.real(1)));
  };
  expect_fused(Op::gelu, {by_tanh, factored, by_erf, by_quotient});
  expect_fused(Op::swish,
               {[](Formula& f, TensorId x) { return f.times(x, f.of(Op::logistic, x)); }});
}

TEST(Fusion, LeavesFormulasThatOnlyLookAlike) {
  Formula f;
  const TensorId x = f.input({6, 6});
  const auto ops_of = [&](TensorId result) { return rewritten(f.finish({result})); };
  EXPECT_THAT(ops_of(gelu_by_tanh(f, x, 0.05F)), Contains(Op::tanh));
  EXPECT_THAT(ops_of(f.normalized(x, {0})), Contains(Op::rsqrt));

  // Each row gets the statistics of a column.
  const TensorId mean = f.reduce(Op::mean, x, {1}, false);
  const TensorId r = f.reshape(f.inverse_deviation(x, mean, {1}), {6});
  EXPECT_THAT(ops_of(f.times(f.minus(x, mean), r)), Contains(Op::rsqrt));

  const TensorId sum = f.times(f.reduce(Op::sum, f.times(x, x), {1}), f.real(0.25F));
  EXPECT_THAT(ops_of(f.times(x, f.of(Op::rsqrt, f.plus(sum, f.real(1))))), Contains(Op::rsqrt));

  const TensorId column = f.input({6, 1});
  EXPECT_THAT(ops_of(f.times(f.reshape(column, {1, 6}), f.of(Op::logistic, column))),
              Contains(Op::logistic));
}

TEST(Fusion, LeavesAFormulaThatClampsOnTheWay) {
  Formula f;
  Graph graph = f.finish({f.normalized(f.input({4, 8}))});
  std::ranges::find(graph.nodes, Op::sub, &Node::op)->activation = Activation::relu();
  EXPECT_THAT(rewritten(graph), Contains(Op::rsqrt));
}

TEST(Fusion, TakesOnlyWhatNothingElseNeeds) {
  Formula f;
  const TensorId normal = f.normalized(f.input({4, 8}));
  const TensorId scaled = f.times(normal, f.constant({8}));
  EXPECT_EQ(rewritten(f.finish({scaled})), Ops{Op::layer_norm});
  EXPECT_EQ(rewritten(f.finish({scaled, normal})), (Ops{Op::layer_norm, Op::mul}));
  EXPECT_EQ(rewritten(f.finish({f.times(normal, f.constant({4, 1}))})),
            (Ops{Op::layer_norm, Op::mul}));
  EXPECT_THAT(rewritten(f.finish({scaled}), passes::Rewrites::expressible), Contains(Op::rsqrt));

  const TensorId rounded = f.of(Op::cast, scaled);
  f.tensor(rounded).type = DType::int32;
  EXPECT_THAT(rewritten(f.finish({rounded})), Not(Contains(Op::layer_norm)));
}

// Queries, keys and values are slices of one projection, with tokens outermost, as in PyTorch.
TEST(Fusion, MakesAttentionOfEveryMask) {
  using Mask = std::function<TensorId(Formula&, TensorId scores)>;
  const Mask masks[] = {
      [](Formula& f, TensorId scores) {
        return f.add(Op::div, {scores, f.real(3)});
      },
      [](Formula& f, TensorId scores) {
        return f.plus(scores, f.input({2, 1, 1, 21}));
      },
      [](Formula& f, TensorId scores) {
        return f.plus(scores, f.constant({3, 21, 21}));
      },
      [](Formula& f, TensorId scores) {
        return f.add(Op::select_v2, {f.booleans({2, 1, 21, 21}), scores, f.real(-1e9F)});
      },
      [](Formula& f, TensorId scores) {
        return f.add(Op::select_v2, {f.booleans({21}), f.real(-3), f.times(scores, f.real(0.3F))});
      }};
  for (std::uint32_t k = 0; k < std::size(masks); ++k) {
    Formula f(k);
    const TensorId parts = f.transpose(f.input({21, 2, 3, 15}), {2, 0, 1, 3});
    const auto heads = [&](std::int32_t part, float factor) {
      TensorId x = f.slice(parts, {part, 0, 0, 0}, {1, 21, 2, 15});
      if (factor != 1) x = f.times(x, f.real(factor));
      return f.transpose(f.reshape(x, {21, 6, 5}), {1, 0, 2});
    };
    const TensorId scores = f.product(heads(0, 0.5F), f.transpose(heads(1, 0.25F), {0, 2, 1}));
    const TensorId weights = f.softmax(masks[k](f, f.reshape(scores, {2, 3, 21, 21})));
    const TensorId sums = f.product(f.reshape(weights, {6, 21, 21}), heads(2, 1));
    const TensorId result = f.transpose(f.reshape(sums, {2, 3, 21, 5}), {2, 0, 1, 3});
    EXPECT_EQ(rewritten(f.finish({result})), Ops{Op::attention}) << "mask " << k;
    EXPECT_THAT(rewritten(f.finish({result, weights})), Contains(Op::softmax));
  }
}

TEST(Fusion, LeavesAttentionWhoseScoresAreRegrouped) {
  Formula f;
  const TensorId scores = f.product(f.input({8, 4}), f.input({12, 4}), true);
  const TensorId weights = f.reshape(f.softmax(f.reshape(scores, {16, 6})), {8, 12});
  EXPECT_THAT(rewritten(f.finish({f.product(weights, f.input({12, 4}))})), Contains(Op::softmax));
}

TEST(Fusion, LeavesASliceThatBeginsWhereTheDataSays) {
  Formula f;
  const TensorId x = f.input({12, 4});
  const TensorId begin = f.input({2});
  f.tensor(begin).type = DType::int32;
  const TensorId keys = f.add(Op::slice, {x, begin, f.integers({2}, {6, 4})});
  f.tensor(keys).shape = {6, 4};
  const TensorId sums = f.product(f.softmax(f.product(x, keys, true)), keys);
  const Ops ops = rewritten(f.finish({sums}));
  EXPECT_THAT(ops, Contains(Op::attention));
  EXPECT_GT(ops.size(), 1);
}

// A tensor of `shape` at the end of random reshapes, transpositions and slices.
TensorId shuffled(Formula& f, const Shape& shape, std::mt19937& random) {
  const auto factored = [&](std::int64_t elements) {
    std::vector<std::int32_t> dims(4, 1);
    for (std::int32_t prime = 2; elements > 1; ++prime) {
      for (; elements % prime == 0; elements /= prime) dims[random() % 4] *= prime;
    }
    return dims;
  };
  const std::vector<std::int32_t> size = factored(shape.elements());
  std::vector<std::int32_t> whole = size;
  std::vector<std::int32_t> begin(4);
  const std::size_t axis = random() % 4;
  begin[axis] = static_cast<std::int32_t>(random() % 3);
  whole[axis] += 2;
  TensorId x = f.input(Shape(factored(Shape(whole).elements())));
  std::vector<std::int32_t> order = {0, 1, 2, 3};
  std::ranges::shuffle(order, random);
  x = f.slice(f.reshape(f.transpose(x, order), Shape(whole)), begin, size);
  std::ranges::shuffle(order, random);
  return f.reshape(f.transpose(f.reshape(x, Shape(factored(shape.elements()))), order), shape);
}

TEST(Fusion, ReadsTheOperandsOfAttentionThroughAnyMoves) {
  std::mt19937 random(1);
  int traced_to_an_input = 0;
  for (int draw = 0; draw < 100; ++draw) {
    Formula f(draw);
    const std::int32_t shared = draw % 2 == 0 ? 1 : 2;  // With 1, the heads share keys and values.
    const TensorId scores =
        f.product(shuffled(f, {2, 2, 8, 4}, random), shuffled(f, {2, shared, 6, 4}, random), true);
    const TensorId sums = f.product(f.softmax(scores, 0.3F), shuffled(f, {shared, 6, 2}, random));
    const Ops ops = rewritten(f.finish({sums}));
    ASSERT_THAT(ops, Contains(Op::attention)) << "draw " << draw;
    traced_to_an_input += 3 - static_cast<int>(std::ranges::count(ops, Op::slice));
  }
  EXPECT_GT(traced_to_an_input, 30);
}

TEST(Transposes, CancelAroundFunctionsOfEachElement) {
  Formula f;
  const TensorId turned = f.reshape(f.transpose(f.input({1, 1, 6, 4}), {0, 3, 1, 2}), {1, 4, 6});
  const TensorId bent = f.of(Op::tanh, turned);
  const TensorId back = f.transpose(bent, {0, 2, 1});
  EXPECT_THAT(rewritten(f.finish({back})), Not(Contains(Op::transpose)));
  EXPECT_THAT(rewritten(f.finish({back, bent})), Contains(Op::transpose).Times(2));
  EXPECT_THAT(rewritten(f.finish({f.transpose(f.reshape(bent, {6, 4}), {1, 0})})),
              Contains(Op::transpose).Times(2));
  EXPECT_THAT(rewritten(f.finish({f.transpose(f.softmax(turned), {0, 2, 1})})),
              Contains(Op::transpose).Times(2));
}

}  // namespace
}  // namespace plumb::test
