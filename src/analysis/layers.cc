#include "analysis/layers.h"

#include <algorithm>

#include <numeric>
#include "text/text.h"

namespace plumb::analysis {

std::string title_of(const Layer& layer) {
  std::string title = name_of(layer.op);
  for (const Op op : layer.fused) title += concat(" + ", name_of(op));
  return title;
}

std::string title_of(const Program& program, const Step& step) {
  const std::int32_t first = step.first_layer;
  if (step.layer_count > 1) return concat("layers ", first, " to ", first + step.layer_count - 1);
  return concat("layer ", first, " (", title_of(program.layers[first]), ")");
}

bool has_jumps(const Program& program) {
  return std::ranges::count(program.layers, table::FamilyId::jump, &Layer::family) != 0;
}

std::vector<int> loop_depths(const Program& program) {
  std::vector<int> changes(program.layers.size() + 1);
  for (std::ptrdiff_t k = 0; k < std::ssize(program.steps); ++k) {
    const Step& step = program.steps[k];
    if (!step.jump.closes_loop()) continue;
    ++changes[program.steps[k + step.jump.distance].first_layer];
    --changes[step.first_layer + 1];
  }
  std::vector<int> depths(program.layers.size());
  std::partial_sum(changes.begin(), changes.end() - 1, depths.begin());
  return depths;
}

std::vector<std::string> nested_titles(const Program& program) {
  const std::vector<int> depths = loop_depths(program);
  std::vector<std::string> titles(depths.size());
  for (std::size_t i = 0; i < titles.size(); ++i) {
    titles[i] =
        std::string(2 * static_cast<std::size_t>(depths[i]), ' ') + title_of(program.layers[i]);
  }
  for (std::ptrdiff_t k = 0; k < std::ssize(program.steps); ++k) {
    const Jump& jump = program.steps[k].jump;
    if (jump.kind == Jump::Kind::none) continue;
    const std::ptrdiff_t target = k + jump.distance;
    const std::string place =
        target < std::ssize(program.steps) ? concat(program.steps[target].first_layer) : "the end";
    std::string& title = titles[program.steps[k].first_layer];
    title += concat(jump.kind == Jump::Kind::unless ? ": if false, to "
                    : jump.closes_loop()            ? ": back to "
                                                    : ": on to ",
                    place);
    if (jump.kind == Jump::Kind::repeat) title += concat(", for ", counted(jump.count, "turn"));
  }
  return titles;
}

const char* device_of(const Layer& layer) { return name_of(layer.device); }

std::int64_t multiply_adds(const Program& program) {
  std::int64_t total = 0;
  for (const Layer& layer : program.layers) total += layer.multiply_adds;
  return total;
}

std::int64_t max_multiply_adds(const Program& program) {
  std::int64_t max = 0;
  for (const Layer& layer : program.layers) max = std::max(max, layer.multiply_adds);
  return max;
}

}  // namespace plumb::analysis
