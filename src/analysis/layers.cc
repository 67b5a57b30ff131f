#include "analysis/layers.h"

#include <algorithm>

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
