#include "tasks/comparison/layer_matching.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <tuple>

#include "tasks/comparison/noise.h"

namespace plumb::tasks {
namespace {

// These bound the work. So many values are plenty to tell two layers apart, and converters move a
// layer past only a few of its like.
constexpr std::size_t kProbeValues = 1024;
constexpr std::size_t kMaxDisplacement = 32;
// Below this, the errors are about half as large as the values, as they can be for unrelated layers
// of one kind. Values that are no nearer say nothing, and then the order decides.
constexpr double kMinTellingSnr = 6;

// A layer, and some of its values.
struct Probe {
  std::size_t layer = 0;
  std::vector<double> values = {};
};

Probe probe_of(const OpenedGraph& graph, std::size_t layer) {
  const std::vector<double> values = graph.values(layer);
  // An odd step does not keep coming back to the same few channels.
  const std::size_t step = (values.size() / kProbeValues) | 1;
  Probe probe = {layer};
  for (std::size_t i = 0; i < values.size(); i += step) probe.values.push_back(values[i]);
  return probe;
}

// The layers all have one operator and shape, and are in the order of their graphs.
void match_alike(std::span<const Probe> fine, std::span<const Probe> coarse,
                 std::vector<LayerPair>& pairs) {
  // Best first when sorted: minus the SNR, the displacement, and the two positions.
  std::vector<std::tuple<double, std::size_t, std::size_t, std::size_t>> candidates;
  for (std::size_t c = 0; c < coarse.size(); ++c) {
    const std::size_t end = std::min(c + kMaxDisplacement + 1, fine.size());
    for (std::size_t f = c - std::min(c, kMaxDisplacement); f < end; ++f) {
      Noise noise;
      noise.add(fine[f].values, coarse[c].values);
      candidates.emplace_back(-std::max(noise.snr(), kMinTellingSnr),
                              std::max(c, f) - std::min(c, f), f, c);
    }
  }
  std::ranges::sort(candidates);
  std::vector<bool> fine_is_taken(fine.size());
  std::vector<bool> coarse_is_taken(coarse.size());
  for (const auto& [distance, displacement, f, c] : candidates) {
    if (fine_is_taken[f] || coarse_is_taken[c]) continue;
    fine_is_taken[f] = coarse_is_taken[c] = true;
    pairs.push_back({fine[f].layer, coarse[c].layer});
  }
}

}  // namespace

std::vector<LayerPair> match_layers(const OpenedGraph& fine, const OpenedGraph& coarse) {
  std::map<std::string, std::array<std::vector<Probe>, 2>> alike;
  const std::array graphs = {&fine, &coarse};
  for (std::size_t side = 0; side < graphs.size(); ++side) {
    for (std::size_t k = 0; k < graphs[side]->layers().size(); ++k) {
      const LayerResult& layer = graphs[side]->layers()[k];
      alike[concat(layer.op, " ", layer.tensor.shape)][side].push_back(probe_of(*graphs[side], k));
    }
  }
  std::vector<LayerPair> pairs;
  for (const auto& [kind, probes] : alike) match_alike(probes[0], probes[1], pairs);
  std::ranges::sort(pairs, {}, &LayerPair::coarse);
  return pairs;
}

}  // namespace plumb::tasks
