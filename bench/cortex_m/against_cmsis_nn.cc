// Counts the instructions that the library executes on each layer of cmsis_nn_instructions.csv, and
// fails if its lead over CMSIS-NN is less than the project holds itself to.
//
// Counts do not depend on the data. Every layer runs without an activation, which costs Plumb more
// than ReLU does.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "../conv_layer.h"
#include "board.h"
#include "plumb/conv.h"

namespace {

using plumb::bench::ConvLayer;

// A line of cmsis_nn_instructions.csv.
struct Baseline {
  char core[16];
  char model[16];
  int index;  // Of the layer in the model.
  ConvLayer layer;
  int instructions;
};

std::optional<Baseline> parse(const char* line) {
  Baseline row = {};
  int layer_start = 0;
  // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the file is the project's own.
  if (std::sscanf(line, "%15[^,],%*[^,],%15[^,],%d,%n", row.core, row.model, &row.index,
                  &layer_start) != 3) {
    return std::nullopt;
  }
  const std::optional<ConvLayer> layer = ConvLayer::parse(line + layer_start);
  const char* const padding = std::strstr(line, ",SAME,");
  if (!layer || padding == nullptr ||
      std::sscanf(padding, ",SAME,%*d,%d", &row.instructions) != 1) {
    return std::nullopt;
  }
  // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
  row.layer = *layer;
  return row;
}

template <class Operator>
double count_instructions(const ConvLayer& layer) {
  plumb::ConvSpec spec = layer.spec(plumb::DType::int8);
  spec.input.quant = {0.02F, -128};
  spec.filter.quant = {0.004F, 0};
  spec.output.quant = {0.03F, 5};
  const plumb::ConvNeeds needs = *Operator::validate(spec);
  const std::vector<std::int8_t> input(spec.input.shape.elements(), 1);
  const std::vector<std::int8_t> filter(spec.filter.shape.elements(), 1);
  std::vector<std::byte> packed(needs.packed_bytes);
  std::vector<std::byte> output(needs.output_bytes);
  std::vector<std::byte> scratch(needs.scratch_bytes);
  if (!Operator::pack(spec, filter, {}, packed)) board::exit(1);
  const Operator conv = *Operator::create(spec, packed);
  const board::Instant start = board::start();
  if (!conv.run(input, output, scratch)) board::exit(1);
  return static_cast<double>(board::instructions_between(start, board::stop()));
}

// The layers of whole models are summed by operator. A single layer, whose model is named "dw_...",
// has a total to itself.
struct Total {
  std::string_view key;
  const char* title;
  double required_ratio;
  double theirs = 0;
  double ours = 0;
  double min_ratio = std::numeric_limits<double>::infinity();
};

// Prints a Markdown table, and returns whether each ratio is as high as is required.
bool summarize(std::span<const Total> totals) {
  std::puts(
      "\n| Layers | CMSIS-NN | Plumb | Ratio | Min ratio of a layer | Required ratio |\n"
      "|---|--:|--:|--:|--:|--:|");
  bool holds = true;
  for (const Total& total : totals) {
    const double ratio = total.theirs / total.ours;
    std::printf("| %s | %.0f | %.0f | %.2f× | %.2f× | %.2f× |\n", total.title, total.theirs,
                total.ours, ratio, total.min_ratio, total.required_ratio);
    holds = holds && ratio >= total.required_ratio;
  }
  return holds;
}

}  // namespace

int board_main() {
  const bool helium = plumb::runs_here(plumb::Target::cortex_m55);
  const std::string_view core = helium ? "cortex-m55" : "cortex-m4";
  Total totals[] = {{"DEPTHWISE_CONV_2D", "The models' depthwise layers", helium ? 1.5 : 2},
                    {"CONV_2D", "The models' convolutions", helium ? 1.25 : 1.5},
                    {"dw_dilation2", "Depthwise 24×24×32, dilation 2", 6},
                    {"dw_multiplier2", "Depthwise 24×24×16, multiplier 2", 6},
                    {"dw_5x5", "Depthwise 24×24×32, 5×5", 1}};
  static char table[1 << 14];
  board::read_file("cmsis_nn_instructions.csv", std::as_writable_bytes(std::span(table)));

  std::printf("%-15s %3s %-18s %10s %10s %6s\n", "model", "op", "", "CMSIS-NN", "Plumb", "ratio");
  for (char* line = std::strtok(table, "\n"); line != nullptr; line = std::strtok(nullptr, "\n")) {
    const std::optional<Baseline> row = parse(line);
    if (!row || row->core != core) continue;
    const ConvLayer& layer = row->layer;
    const double ours = layer.is_depthwise() ? count_instructions<plumb::DepthwiseConv2D>(layer)
                                             : count_instructions<plumb::Conv2D>(layer);
    const double ratio = row->instructions / ours;
    std::printf("%-15s %3d %-18s %10d %10.0f %6.2f\n", row->model, row->index, layer.op,
                row->instructions, ours, ratio);
    for (Total& total : totals) {
      if (total.key != (std::string_view(row->model).starts_with("dw_") ? row->model : layer.op))
        continue;
      total.theirs += row->instructions;
      total.ours += ours;
      total.min_ratio = std::min(total.min_ratio, ratio);
    }
  }
  return summarize(totals) && board::counts_exactly() ? 0 : 1;
}
