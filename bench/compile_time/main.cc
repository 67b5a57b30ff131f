// Times the loading of models of 200 and of 2,000 operators, to show how its time grows.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <limits>
#include <vector>

#include "formats/tflite/writer.h"
#include "plumb/model.h"
#include "support/graph_builder.h"

namespace plumb {
namespace {

using test::GraphBuilder;

constexpr Shape kImage = {1, 32, 32, 8};

Graph chain_of_blocks(int operators) {
  GraphBuilder builder(DType::int8);
  TensorId last = builder.input(kImage);
  for (int block = 0; block < operators / 4; ++block) last = builder.residual(last, 4);
  return builder.finish({last});
}

// Every branch is alive until the concatenation.
Graph parallel_branches(int operators) {
  GraphBuilder builder(DType::int8);
  const TensorId input = builder.input(kImage);
  std::vector<TensorId> branches(operators / 2);
  for (TensorId& branch : branches) branch = builder.conv(builder.conv(input, {16}), {2});
  return builder.finish(
      {builder.add(Op::concatenation, branches, ConcatenationOptions{.axis = 3})});
}

// As in a U-Net, the way up reads the results of the way down, the last first.
Graph nested_skips(int operators) {
  GraphBuilder builder(DType::int8);
  std::vector<TensorId> down = {builder.input(kImage)};
  for (int depth = 0; depth < operators / 2; ++depth)
    down.push_back(builder.conv(down.back(), {.filter = 3}));
  TensorId up = down.back();
  for (down.pop_back(); !down.empty(); down.pop_back())
    up = builder.add(Op::maximum, {up, down.back()});
  return builder.finish({up});
}

// The processor's milliseconds, at best.
double time_compiling(const Graph& graph, const ModelOptions& options) {
  constexpr int kTries = 9;
  const std::vector<std::byte> file = *formats::write_model(module_of(graph), {});
  std::clock_t best = std::numeric_limits<std::clock_t>::max();
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const std::clock_t start = std::clock();
    if (const auto model = Model::from_bytes(file, options); !model) {
      std::fprintf(stderr, "%s\n", model.error().message());
      std::exit(1);
    }
    best = std::min(best, std::clock() - start);
  }
  return 1e3 * static_cast<double>(best) / CLOCKS_PER_SEC;
}

void print_rows(const char* name, Graph (*make_graph)(int)) {
  for (const Preference prefer : {Preference::speed, Preference::memory}) {
    const double small = time_compiling(make_graph(200), {.prefer = prefer});
    const double large = time_compiling(make_graph(2000), {.prefer = prefer});
    std::printf("| %s | %s | %.1f ms | %.1f ms | %.1f |\n", name,
                prefer == Preference::speed ? "speed" : "memory", small, large, large / small);
  }
}

}  // namespace
}  // namespace plumb

int main() {
  std::puts("| Graph | `--prefer` | 200 operators | 2,000 | Ratio |\n|---|---|---:|---:|---:|");
  plumb::print_rows("A chain of residual blocks", plumb::chain_of_blocks);
  plumb::print_rows("Branches of one concatenation", plumb::parallel_branches);
  plumb::print_rows("Nested skip connections", plumb::nested_skips);
}
