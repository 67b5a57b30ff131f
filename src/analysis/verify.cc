#include "analysis/verify.h"

#include <algorithm>
#include <vector>

#include "analysis/dump.h"
#include "analysis/runner.h"
#include "core/dtype.h"
#include "formats/tflite/bias.h"

namespace plumb::analysis {
namespace {

// In float these sum or approximate, so their last bits depend on the kernel.
constexpr Op kInexactInFloat[] = {Op::average_pool_2d,
                                  Op::conv_2d,
                                  Op::convolution_2d_transpose_bias,
                                  Op::depthwise_conv_2d,
                                  Op::elu,
                                  Op::exp,
                                  Op::fully_connected,
                                  Op::gelu,
                                  Op::hard_swish,
                                  Op::instance_norm,
                                  Op::l2_normalization,
                                  Op::logistic,
                                  Op::mean,
                                  Op::reduce_prod,
                                  Op::resize_bilinear,
                                  Op::rsqrt,
                                  Op::softmax,
                                  Op::sum,
                                  Op::tanh,
                                  Op::transpose_conv};

// How much is promised of a tensor, from most to least.
enum class Promise : std::uint8_t { exact, close, none };

// A dynamic-range layer quantizes its input.
bool rounds_to_integers(const Graph& graph, const Node& node) {
  const std::optional<formats::LayerOperands> operands = formats::layer_operands(node);
  return operands && is_8bit(graph.tensors[node.inputs[formats::LayerOperands::kFilter]].type);
}

// By TensorId. Nothing is promised once an inexact float has decided an integer or a ranking.
std::vector<Promise> promises_of(const Graph& graph) {
  std::vector<Promise> promises(graph.tensors.size(), Promise::exact);
  for (const Node& node : graph.nodes) {
    Promise inherited = Promise::exact;
    for (const TensorId id : node.inputs) {
      if (id != kAbsent && node.op != Op::shape) inherited = std::max(inherited, promises[id]);
    }
    for (const TensorId id : node.outputs) {
      if (rounds_to_integers(graph, node) && inherited != Promise::exact) {
        promises[id] = Promise::none;
      } else if (!is_float(graph.tensors[id].type) || node.op == Op::detection_post_process) {
        promises[id] = inherited == Promise::exact ? Promise::exact : Promise::none;
      } else {
        const bool inexact = std::ranges::count(kInexactInFloat, node.op) != 0;
        promises[id] = std::max(inherited, inexact ? Promise::close : Promise::exact);
      }
    }
  }
  return promises;
}

void tally(const runtime::Bytes& got, const DumpedTensor& expected, const Node& producer,
           Promise promise, Comparison& comparison) {
  const std::optional<Difference> difference = compare(expected.info.type, got, expected.bytes);
  if (!difference) {
    ++(got == expected.bytes ? comparison.identical : comparison.close);
  } else if (promise == Promise::none) {
    ++comparison.excused;
  } else if (++comparison.different == 1) {
    comparison.first = {expected.id, expected.info, producer.op, producer.file_index, *difference};
  }
}

}  // namespace

Outcome<Verification> verify(const formats::ModelFile& file, const ModelOptions& options,
                             const runtime::SharedModel& model,
                             std::span<const runtime::Bytes> inputs) {
  const Graph& graph = file.graph;
  const ModelOptions definition = {.target = Target::reference, .shapes = options.shapes};
  PLUMB_TRY_VALUE(fused, run_once(model, inputs));
  PLUMB_TRY_VALUE(layers, dump_tensors(file, options, inputs));
  PLUMB_TRY_VALUE(reference, dump_tensors(file, definition, inputs));

  const std::vector<Promise> promises = promises_of(graph);
  Verification verification;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const DumpedTensor& expected = reference[i];
    const Node& producer = graph.nodes[expected.node];
    tally(layers[i].bytes, expected, producer, promises[expected.id], verification.layers);
    for (std::size_t k = 0; k < fused.size(); ++k) {
      if (graph.outputs[k] != expected.id) continue;
      tally(fused[k], expected, producer, promises[expected.id], verification.fused);
    }
  }
  return verification;
}

}  // namespace plumb::analysis
