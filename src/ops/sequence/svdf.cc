// SVDF: a matrix product that makes features, and a filter over each feature's recent values.
#include <utility>
#include <vector>

#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/sequence/recurrence.h"

namespace plumb::ops {
namespace {

constexpr NamedInput kFeatureWeights = {1, "feature weights"};
constexpr NamedInput kTimeWeights = {2, "time weights"};
constexpr NamedInput kSvdfBias = {3, "bias"};
constexpr NamedInput kSvdfState = {4, "state"};
constexpr std::size_t kSvdfStates[] = {kSvdfState.position};

SvdfShape svdf_shape(const NodeView& view) {
  const Tensor& weights = view.input(kTimeWeights.position);
  const std::int32_t rank = view.options<RecurrentOptions>().rank;
  return {weights.shape[0] / rank, rank, weights.shape[1],
          is_8bit(weights.type) ? DType::int8 : weights.type};
}

// Each ratio is formed in float32, as in both references. They apply no activation in integers,
// where a converter expresses RELU by the output's range.
Result<IntegerSvdfParams> integer_svdf_params(const NodeView& view) {
  const Nonlinearity nonlinearity = view.options<RecurrentOptions>().nonlinearity;
  if (nonlinearity != Nonlinearity::none && nonlinearity != Nonlinearity::relu) {
    return unsupported("in int8 it takes no activation but RELU");
  }
  PLUMB_TRY_VALUE(input, affine_of(view.input(), "input"));
  PLUMB_TRY_VALUE(time, affine_of(view.input(kTimeWeights.position), kTimeWeights.name));
  PLUMB_TRY_VALUE(state, affine_of(view.input(kSvdfState.position), kSvdfState.name));
  PLUMB_TRY_VALUE(output, affine_of(view.output(), "output"));
  const float feature_scale = view.input(kFeatureWeights.position).quant.scale();
  PLUMB_TRY_VALUE(to_state, checked_multiplier(input.scale * feature_scale / state.scale));
  PLUMB_TRY_VALUE(to_output, checked_multiplier(state.scale * time.scale / output.scale));
  PLUMB_TRY(check_bias_scale(view, kSvdfBias.position, state.scale * time.scale, output.scale));
  return IntegerSvdfParams{svdf_shape(view), to_state, state.zero_point, to_output,
                           output.zero_point};
}

Result<BoundKernel> choose_time_filter(const NodeView& view, Target target) {
  if (view.input().type == DType::int8) {
    PLUMB_TRY_VALUE(params, integer_svdf_params(view));
    return bind_kernel(table::svdf_integer, target, params);
  }
  FloatSvdfParams params = {.shape = svdf_shape(view), .function = cell_function(view)};
  if (params.shape.weight_type == DType::int8) {
    PLUMB_TRY_VALUE(time, affine_of(view.input(kTimeWeights.position), kTimeWeights.name));
    params.weight_scale = time.scale;
  }
  return bind_kernel(table::svdf_float, target, params);
}

Status infer_svdf(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32, DType::int8}));
  PLUMB_TRY_VALUE(batch, sequence_shape(inference, false));
  const DType type = inference.input().type;
  const Tensor& time = inference.input(kTimeWeights.position);
  const Shape time_shape = {time.shape.rank() == 0 ? 0 : time.shape[0], last_size(time)};
  const bool has_wide_state = type == DType::int8 && time.type == DType::int16;
  PLUMB_TRY(has_wide_state ? check_constant(inference, kTimeWeights, time.type, time_shape)
                           : check_weights(inference, kTimeWeights, time_shape));
  const std::int32_t features = time_shape[0];
  const std::int32_t rank = inference.options<RecurrentOptions>().rank;
  if (rank < 1 || features % rank != 0) {
    return invalid("its rank of ", rank, " does not divide its ", features, " features");
  }
  PLUMB_TRY(check_weights(inference, kFeatureWeights, {features, last_size(inference.input())}));
  if (inference.has_input(kSvdfBias.position)) {
    PLUMB_TRY(check_constant(inference, kSvdfBias, term_type(type), {features / rank}));
  }
  PLUMB_TRY(check_state(inference, kSvdfState, has_wide_state ? DType::int16 : type, batch.images,
                        features * time_shape[1]));
  PLUMB_TRY(choose_time_filter(inference, Target::reference));
  inference.set_output_shape(batch.with_values(features / rank));
  return {};
}

Status lower_svdf(Lowering& lowering) {
  const Node& node = lowering.node();
  const SvdfShape shape = svdf_shape(lowering);
  const std::int32_t images = lowering.input().shape[0];
  PLUMB_TRY_VALUE(kernel, choose_time_filter(lowering, lowering.target()));
  PLUMB_TRY_VALUE(features,
                  emit_terms(lowering, node.inputs[0], {{node.inputs[kFeatureWeights.position]}}));
  TensorId bias = node.input(kSvdfBias.position);
  if (bias == kAbsent) {
    Tensor zeros = {.type = term_type(lowering.input().type), .shape = {shape.units}};
    zeros.data = share(std::vector<std::byte>(zeros.bytes()));
    bias = lowering.add_tensor(std::move(zeros));
  }
  const StateChange state = state_change(lowering, kSvdfState.position);
  Task& task = lowering.emit(std::move(kernel),
                             {features, state.before, node.inputs[kTimeWeights.position], bias},
                             {node.outputs[0], state.after});
  task.domain = {images};
  task.overwrites = {-1, 1};
  task.multiply_adds = std::int64_t{images} * shape.features() * shape.memory;
  return {};
}

}  // namespace

std::span<const OpDefinition> svdf_ops() {
  static const OpDefinition definitions[] = {
      {.op = Op::svdf,
       .arity = {3, 5},
       .roles = {.state = kSvdfStates},
       .options = RecurrentOptions{},
       .traits = kRecurrentTraits,
       .compute = {infer_svdf, lower_svdf}},
  };
  return definitions;
}

}  // namespace plumb::ops
