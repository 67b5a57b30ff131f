// Decodes both plan tables for one small graph. A plan that Plumb accepts must not change results.
#include "analysis/runner.h"
#include "formats/plans/micro_plan.h"
#include "fuzz/fuzzer.h"
#include "plan/foreign/one_plan.h"

namespace plumb::fuzz {
namespace {

// Two branches that meet, one of them through a convolution with scratch.
Graph branching_graph() {
  const Tensor activation = {.type = DType::int8, .shape = {1, 3, 3, 2}, .quant = {{0.5F}, {0}}};
  Tensor filter = {.type = DType::int8, .shape = {2, 2, 2, 2}, .quant = {{0.01F}, {0}}};
  filter.data = share(std::vector(filter.bytes(), std::byte{25}));
  Graph graph = {{activation, activation, activation, activation, filter},
                 {{Op::conv_2d, {0, 4}, {1}, ConvOptions{.padding = Padding::same()}},
                  {Op::relu, {0}, {2}},
                  {Op::add, {1, 2}, {3}}},
                 {0},
                 {3, 2}};
  for (std::int32_t index = 0; index < 3; ++index) graph.nodes[index].file_index = index;
  return graph;
}

void check_plan(const Graph& graph, const Result<FilePlan>& plan) {
  constexpr std::size_t kMostArenaBytes = 1 << 20;
  static const runtime::SharedModel fresh = *analysis::compile_shared({module_of(graph)}, {});
  static const std::vector<runtime::Bytes> inputs = runtime::random_inputs(fresh->inputs);
  static const std::vector<runtime::Bytes> expected = *analysis::run_once(fresh, inputs);
  if (!plan) return;
  auto model = runtime::compile_graph(graph, *plan, {.plan = PlanSource::file});
  if (!model || model->program.arena_bytes > kMostArenaBytes) return;
  const auto shared = std::make_shared<const runtime::CompiledModel>(std::move(*model));
  require(*analysis::run_once(shared, inputs) == expected, "an accepted plan is safe");
}

}  // namespace
}  // namespace plumb::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  static const Graph graph = fuzz::branching_graph();
  const std::span<const std::byte> bytes = std::as_bytes(std::span(data, size));
  fuzz::check_plan(graph, plan::decode_one_plan(bytes, graph));
  fuzz::check_plan(graph, formats::decode_micro_plan(bytes, graph, graph.tensors.size()));
  return 0;
}
