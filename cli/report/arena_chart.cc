#include "cli/report/arena_chart.h"

#include <algorithm>
#include <iterator>

#include "analysis/layers.h"
#include "text/text.h"

namespace plumb::cli {
namespace {

// In ArenaAllocation::Kind's order. They are also the style's classes.
constexpr const char* kBlockKinds[] = {"input", "output", "activation", "ring", "scratch"};

// The chart's own coordinates.
constexpr double kChartWidth = 1080;
constexpr double kChartHeight = 500;
constexpr double kPlotLeft = 76;
constexpr double kPlotRight = kChartWidth - 8;
constexpr double kArenaTop = 34;
constexpr double kArenaBottom = 380;
constexpr double kWorkTop = 400;
constexpr double kWorkBottom = 460;

// The smallest of 1, 2, 5, 10, 20 and so on that divides `span` into at most `ticks` parts.
std::int64_t tick_spacing(std::int64_t span, std::int64_t ticks) {
  for (std::int64_t power = 1;; power *= 10) {
    for (const std::int64_t spacing : {power, 2 * power, 5 * power}) {
      if (spacing * ticks >= span) return spacing;
    }
  }
}

Html svg_box(const char* style, double left, double top, double right, double bottom,
             const std::string& tip = {}) {
  constexpr double kMinVisibleHeight = 0.8;
  const double height = std::max(bottom - top, kMinVisibleHeight);
  return Html::element("rect",
                       {{"class", style},
                        {"x", fixed(left, 2)},
                        {"y", fixed(bottom - height, 2)},
                        {"width", fixed(right - left, 2)},
                        {"height", fixed(height, 2)}},
                       tip.empty() ? Html() : Html::element("title", {}, tip));
}

Html svg_label(const char* style, double x, double y, const std::string& text) {
  return Html::element("text", {{"class", style}, {"x", fixed(x, 2)}, {"y", fixed(y, 2)}}, text);
}

class ArenaChart {
 public:
  explicit ArenaChart(const Program& program) : program_(program) {}

  [[nodiscard]] Html axes() const {
    Html html;
    const auto arena = static_cast<std::int64_t>(program_.arena_bytes);
    for (std::int64_t bytes = 0; bytes <= arena; bytes += tick_spacing(arena, 8)) {
      html += svg_box("grid", kPlotLeft, y_of(bytes), kPlotRight, y_of(bytes));
      html += svg_label("end", kPlotLeft - 8, y_of(bytes) + 4, grouped(bytes));
    }
    const std::int64_t layers = std::ssize(program_.layers);
    for (std::int64_t layer = 0; layer < layers; layer += tick_spacing(layers, 20)) {
      html +=
          svg_label("middle", (x_of(layer) + x_of(layer + 1)) / 2, kWorkBottom + 16, concat(layer));
    }
    return html + svg_label("end", kPlotLeft - 8, kArenaTop - 16, "bytes") +
           svg_label("end", kPlotLeft - 8, kWorkBottom - 24, "work") +
           svg_label("middle", (kPlotLeft + kPlotRight) / 2, kChartHeight - 4, "layer");
  }

  [[nodiscard]] Html blocks() const {
    Html inner;
    Html edges;  // Inputs and outputs go on top, or work in place would hide them.
    for (const ArenaAllocation& block : program_.allocations) {
      const char* kind = kBlockKinds[static_cast<std::size_t>(block.kind)];
      (block.kind <= ArenaAllocation::Kind::output ? edges : inner) +=
          svg_box(kind, left_of(block.first_step), y_of(std::int64_t{block.offset} + block.bytes),
                  right_of(block.last_step), y_of(block.offset),
                  concat(printable(block.name), "\n", kind, ", ", counted(block.bytes, "byte"),
                         " at ", grouped(block.offset)));
    }
    return inner + edges;
  }

  [[nodiscard]] Html use_and_peak(const ArenaUse& use) const {
    std::string points;
    for (std::size_t step = 0; step < use.bytes.size(); ++step) {
      const std::string y = fixed(y_of(use.bytes[step]), 2);
      points += concat(fixed(left_of(step), 2), ",", y, " ", fixed(right_of(step), 2), ",", y, " ");
    }
    const double left = left_of(use.peak_step);
    const double right = right_of(use.peak_step);
    const bool on_left = left < kChartWidth / 2;
    return Html::element("polyline", {{"class", "use"}, {"points", points}}) +
           svg_box("peak", left, kArenaTop - 8, right, kWorkBottom) +
           svg_label(on_left ? "peak" : "peak end", on_left ? left : right, kArenaTop - 16,
                     concat("Peak: ", counted(use.bytes[use.peak_step], "byte"), " in ",
                            analysis::title_of(program_, program_.steps[use.peak_step])));
  }

  [[nodiscard]] Html work() const {
    const auto max =
        static_cast<double>(std::max<std::int64_t>(analysis::max_multiply_adds(program_), 1));
    Html html;
    for (std::int64_t i = 0; i < std::ssize(program_.layers); ++i) {
      const Layer& layer = program_.layers[i];
      const double height =
          (kWorkBottom - kWorkTop) * static_cast<double>(layer.multiply_adds) / max;
      html += svg_box("work", x_of(i), kWorkBottom - height, x_of(i + 1), kWorkBottom,
                      concat(i, " ", analysis::title_of(layer), "\n",
                             counted(layer.multiply_adds, "multiply-add")));
    }
    return html;
  }

 private:
  [[nodiscard]] double x_of(std::int64_t layer) const {
    return kPlotLeft + (kPlotRight - kPlotLeft) * static_cast<double>(layer) /
                           static_cast<double>(program_.layers.size());
  }
  [[nodiscard]] double y_of(std::int64_t bytes) const {
    return kArenaBottom - (kArenaBottom - kArenaTop) * static_cast<double>(bytes) /
                              static_cast<double>(std::max<std::size_t>(program_.arena_bytes, 1));
  }
  [[nodiscard]] double left_of(std::size_t step) const {
    return step < program_.steps.size() ? x_of(program_.steps[step].first_layer) : kPlotRight;
  }
  [[nodiscard]] double right_of(std::size_t step) const { return left_of(step + 1); }

  const Program& program_;
};

Html chart_legend(const Program& program) {
  const auto entry = [](const char* style, const char* name) {
    return Html::element("li", {}, Html::element("i", {{"class", style}}) + name);
  };
  Html entries;
  for (std::size_t kind = 0; kind < std::size(kBlockKinds); ++kind) {
    if (std::ranges::count(program.allocations, ArenaAllocation::Kind(kind),
                           &ArenaAllocation::kind) == 0)
      continue;
    entries += entry(kBlockKinds[kind], kBlockKinds[kind]);
  }
  return Html::element("ul", {{"class", "legend"}}, entries + entry("use", "bytes in use"));
}

}  // namespace

ArenaUse arena_use(const Program& program) {
  std::vector<ArenaAllocation> blocks = program.allocations;
  std::ranges::sort(blocks, {}, &ArenaAllocation::offset);
  ArenaUse use = {std::vector<std::int64_t>(program.steps.size())};
  std::vector<std::int64_t> counted_up_to(use.bytes.size());  // Blocks may overlap.
  for (const ArenaAllocation& block : blocks) {
    const std::int64_t end = std::int64_t{block.offset} + block.bytes;
    for (int step = block.first_step; step <= block.last_step && step < std::ssize(use.bytes);
         ++step) {
      const std::int64_t start = std::max<std::int64_t>(block.offset, counted_up_to[step]);
      use.bytes[step] += std::max<std::int64_t>(end - start, 0);
      counted_up_to[step] = std::max(start, end);
    }
  }
  use.peak_step = std::ranges::max_element(use.bytes) - use.bytes.begin();
  return use;
}

Html arena_chart(const Program& program, const ArenaUse& use) {
  if (program.steps.empty()) return Html::element("p", {}, "The model computes nothing.");
  const ArenaChart chart(program);
  return chart_legend(program) +
         Html::element("svg",
                       {{"viewBox", concat("0 0 ", kChartWidth, " ", kChartHeight)},
                        {"role", "img"},
                        {"aria-label", "The arena over time"}},
                       chart.axes() + chart.blocks() + chart.work() + chart.use_and_peak(use));
}

}  // namespace plumb::cli
