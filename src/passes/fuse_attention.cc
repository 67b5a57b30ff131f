#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/api/attention.h"
#include "ops/movement/movement.h"
#include "passes/matrix_tracing.h"
#include "passes/passes.h"
#include "passes/pattern.h"

namespace plumb::passes {
namespace {

using ops::dims_of;
using ops::Region;

// The vector kernel gives each query a lane, so with fewer it would leave most of them idle. The
// scores of so few queries are small anyway.
constexpr std::int32_t kMinQueries = 8;
// Real models have under ten operators between a projection and a product. The limit keeps the
// time linear for any graph.
constexpr int kMaxTracedNodes = 32;

struct AttentionPatterns {
  Capture scores{apply(Op::batch_matmul, {})};
  Capture multiplier{any_number()};
  Capture divisor{any_number()};
  Capture replacement{any_number()};
  Capture mask;

  Capture scaled{either({scores * multiplier, scores / divisor, scores})};
  Capture masked{either({scaled + mask, selected(Op::select_v2), selected(Op::select)})};
  Capture weights{apply(Op::softmax, {either({masked, scaled})})};
  Capture sums{apply(Op::batch_matmul, {weights})};
  Pattern whole = either({apply(Op::transpose, {sums}), sums});

  [[nodiscard]] Pattern selected(Op op) const {
    return either({apply(op, {mask, scaled, replacement}), apply(op, {mask, replacement, scaled})});
  }
};

std::int32_t from_end(const Shape& shape, int axis) { return shape[shape.rank() - axis]; }

// Whether a BATCH_MATMUL is as a file would have it, and in float32.
bool is_plain_product(const Match& match, const Node& product) {
  const auto& options = product.options_as<BatchMatmulOptions>();
  return options ==
             BatchMatmulOptions{options.adj_x, options.adj_y, options.asymmetric_quantize_inputs} &&
         match.tensor(product.inputs[0]).type == DType::float32 &&
         match.tensor(product.inputs[1]).type == DType::float32;
}

// What the kernel needs of an operand, besides strides that it can follow.
struct Needs {
  bool adjacent_columns = false;
  bool no_factor = false;
};

// Gathers the operands and the options of one match.
class AttentionBuilder {
 public:
  AttentionBuilder(const AttentionPatterns& patterns, const Match& match)
      : patterns_(patterns), match_(match), scores_(match.tensor(match[patterns.scores]).shape) {}

  std::optional<Node> build() && {
    const Node& scoring = node_of(patterns_.scores);
    const Node& summing = node_of(patterns_.sums);
    if (!is_plain_product(match_, scoring) || !is_plain_product(match_, summing) ||
        from_end(scores_, 2) < kMinQueries || !keeps_rows_of_scores() || !add_scale()) {
      return std::nullopt;
    }
    const auto& first = scoring.options_as<BatchMatmulOptions>();
    const auto& second = summing.options_as<BatchMatmulOptions>();
    const bool fits =
        !second.adj_x &&
        add_operand(options_.queries, factor_of(scoring, 0, first.adj_x), {true, false}) &&
        add_operand(options_.keys, factor_of(scoring, 1, !first.adj_y), {false, false}) &&
        add_operand(options_.values, factor_of(summing, 1, second.adj_y), {false, true}) &&
        add_mask() && add_output() && std::isnormal(options_.scale);
    if (!fits) return std::nullopt;
    return Node{.op = Op::attention, .inputs = std::move(inputs_), .options = std::move(options_)};
  }

 private:
  [[nodiscard]] const Node& node_of(const Capture& capture) const {
    return *match_.producer(match_[capture]);
  }
  [[nodiscard]] const Shape& shape_of(TensorId id) const { return match_.tensor(id).shape; }
  [[nodiscard]] float number(const Capture& capture, float otherwise) const {
    if (match_[capture] == kAbsent) return otherwise;
    return number_in(match_.tensor(match_[capture])).value_or(otherwise);
  }

  // The matrices of a tensor of this shape.
  static TracedMatrices matrices_of(const Shape& shape) {
    return TracedMatrices::dense(ops::product_of(shape, 0, shape.rank() - 2), from_end(shape, 2),
                                 from_end(shape, 1));
  }

  // Whether no reshape regroups the scores, and no broadcast repeats them.
  [[nodiscard]] bool keeps_rows_of_scores() const {
    const Shape& normalized = shape_of(match_[patterns_.weights]);
    const Shape& weights = shape_of(node_of(patterns_.sums).inputs[0]);
    const Shape& sums = shape_of(match_[patterns_.sums]);
    const std::int32_t keys = from_end(scores_, 1);
    return scores_.elements() > 0 && normalized.elements() == scores_.elements() &&
           from_end(normalized, 1) == keys && from_end(weights, 1) == keys &&
           from_end(weights, 2) == from_end(scores_, 2) &&
           sums.elements() / from_end(sums, 1) == scores_.elements() / keys;
  }

  bool add_scale() {
    const float beta = node_of(patterns_.weights).options_as<SoftmaxOptions>().beta;
    options_.scale = number(patterns_.multiplier, 1) / number(patterns_.divisor, 1) * beta;
    return beta == 1 || (beta > 0 && match_[patterns_.masked] == kAbsent);
  }

  // An operand of a BATCH_MATMUL, with a matrix for each of the product's.
  [[nodiscard]] std::optional<TracedMatrices> factor_of(const Node& product, int position,
                                                        bool is_transposed) const {
    const Shape& own = shape_of(product.inputs[position]);
    if (own.elements() == 0) return std::nullopt;
    Shape repeated = shape_of(product.outputs[0]);
    for (const int axis : {1, 2}) repeated[repeated.rank() - axis] = from_end(own, axis);
    if (capped_product(ops::product_of(repeated, 0, repeated.rank() - 2), from_end(own, 2),
                       from_end(own, 1)) > kMaxBytes) {
      return std::nullopt;
    }
    TracedMatrices matrices = matrices_of(repeated);
    matrices.tensor = product.inputs[position];
    if (is_transposed) std::swap(matrices.rows, matrices.columns);
    return matrices.within(Region::broadcast(dims_of(own), dims_of(repeated)));
  }

  static std::optional<MatrixStack> usable(const TracedMatrices& matrices, Needs needs) {
    std::optional<MatrixStack> stack = matrices.as_stack(StridedMatrices::kMaxAxes);
    if (!stack || (needs.no_factor && matrices.factor != 1)) return std::nullopt;
    const bool are_adjacent = stack->columns.count == 1 || stack->columns.step == 1;
    return are_adjacent || !needs.adjacent_columns ? stack : std::nullopt;
  }

  // Takes the operand from the earliest tensor in which the kernel can read it.
  bool add_operand(MatrixStack& operand, std::optional<TracedMatrices> matrices, Needs needs) {
    std::optional<TracedMatrices> earliest;
    for (int nodes = 0; matrices && nodes < kMaxTracedNodes; ++nodes) {
      if (const std::optional<MatrixStack> stack = usable(*matrices, needs)) {
        earliest = matrices;
        operand = *stack;
      }
      matrices = trace_back(match_, *matrices);
    }
    if (!earliest) return false;
    inputs_.push_back(earliest->tensor);
    options_.scale *= earliest->factor;
    return true;
  }

  bool add_mask() {
    if (match_[patterns_.masked] == kAbsent) return true;
    const Node& masking = node_of(patterns_.masked);
    const bool scores_come_first = is_scores(masking.inputs[0]);
    const TensorId mask = masking.inputs[scores_come_first ? 1 : 0];
    const Shape& shape = shape_of(masking.outputs[0]);
    // SELECT broadcasts in a way of its own.
    if (is_scores(mask) || (masking.op == Op::select && shape_of(mask) != shape)) return false;
    options_.replaces_where_true = masking.op != Op::add && !is_scores(masking.inputs[1]);
    options_.replacement = number(patterns_.replacement, 0);
    TracedMatrices matrices = matrices_of(scores_);
    matrices.tensor = mask;
    return add_operand(options_.mask,
                       matrices.within(Region::broadcast(dims_of(shape_of(mask)), dims_of(shape))),
                       {true, true});
  }

  [[nodiscard]] bool is_scores(TensorId id) const {
    return match_.source_of(id) == match_[patterns_.scaled];
  }

  bool add_output() {
    const Node& last = *match_.nodes()[0];
    const Shape& sums = shape_of(match_[patterns_.sums]);
    const std::optional<TracedMatrices> matrices = matrices_of(sums).within(
        last.op == Op::transpose ? transposed_output(match_, last) : Region::dense(dims_of(sums)));
    const std::optional<MatrixStack> stack = matrices ? usable(*matrices, {true}) : std::nullopt;
    if (stack) options_.output = *stack;
    return stack.has_value();
  }

  const AttentionPatterns& patterns_;
  const Match& match_;
  Shape scores_;
  std::vector<TensorId> inputs_;
  AttentionOptions options_;
};

}  // namespace

bool fuse_attention(Graph& graph, Rewrites /*rewrites*/) {
  static const AttentionPatterns patterns;
  return fuse_matches(graph, patterns.whole,
                      [](const Match& match) { return AttentionBuilder(patterns, match).build(); });
}

}  // namespace plumb::passes
