#include "tasks/comparison/layer_losses.h"

#include <algorithm>
#include <utility>

#include "platform/interrupt.h"
#include "tasks/comparison/layer_matching.h"
#include "tasks/comparison/opened_graph.h"
#include "tasks/inputs/input_value.h"

namespace plumb::tasks {
namespace {

// Float32 has about 140 dB, and sums in another order lose some of that.
constexpr double kLosslessSnr = 100;

// Smaller for the coarser version. Weights alone may be narrower, and then the file is smaller.
std::pair<double, std::size_t> fineness_of(const Version& version, const OpenedGraph& graph) {
  double bytes = 0;
  for (const LayerResult& layer : graph.layers()) {
    bytes += static_cast<double>(size_of(layer.tensor.type));
  }
  return {bytes / static_cast<double>(std::max<std::size_t>(graph.layers().size(), 1)),
          version.file_bytes};
}

// The fine graph's own input, and then the coarse results in the types of the fine ones.
std::vector<runtime::Bytes> inputs_at_cuts(const runtime::Bytes& input, const OpenedGraph& fine,
                                           const OpenedGraph& coarse,
                                           std::span<const LayerPair> pairs) {
  std::vector<runtime::Bytes> inputs = {input};
  for (const LayerPair& pair : pairs) {
    std::vector<float> reals;
    for (const double value : coarse.values(pair.coarse)) {
      reals.push_back(std::isnan(value) ? 0 : static_cast<float>(value));
    }
    store_reals(reals, fine.layers()[pair.fine].tensor, inputs.emplace_back());
  }
  return inputs;
}

}  // namespace

Outcome<LayerLosses> measure_layer_losses(const std::array<Version, 2>& versions,
                                          std::span<const Sample> samples) {
  PLUMB_TRY_VALUE(first, OpenedGraph::create(versions[0]));
  PLUMB_TRY_VALUE(second, OpenedGraph::create(versions[1]));
  const bool first_is_coarse = fineness_of(versions[0], first) < fineness_of(versions[1], second);
  OpenedGraph& coarse = first_is_coarse ? first : second;
  OpenedGraph& fine = first_is_coarse ? second : first;
  const std::size_t fine_side = first_is_coarse ? 1 : 0;
  const auto run_both = [&](const Sample& sample) -> Outcome<> {
    PLUMB_TRY(platform::check_interrupt());
    PLUMB_TRY(first.run({sample.data(), 1}));
    return second.run({&sample[1], 1});
  };

  PLUMB_TRY(run_both(samples[0]));
  const std::vector<LayerPair> pairs = match_layers(fine, coarse);
  LayerLosses found = {1 - fine_side, coarse.layers().size(), pairs.size()};
  std::vector<LayerResult> cuts;
  for (const LayerPair& pair : pairs) {
    const LayerResult& layer = coarse.layers()[pair.coarse];
    found.losses.push_back({layer.op_index, layer.op, layer.tensor.name});
    cuts.push_back(fine.layers()[pair.fine]);
  }
  PLUMB_TRY_VALUE(cut, OpenedGraph::create(versions[fine_side], cuts));

  for (const Sample& sample : samples) {
    PLUMB_TRY(run_both(sample));
    PLUMB_TRY(cut.run(inputs_at_cuts(sample[fine_side], fine, coarse, pairs)));
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const std::vector<double> values = coarse.values(pairs[i].coarse);
      found.losses[i].own.add(cut.values(pairs[i].fine), values);
      found.losses[i].accumulated.add(fine.values(pairs[i].fine), values);
    }
  }
  const auto own_snr = [](const LayerLoss& loss) { return loss.own.snr(); };
  std::erase_if(found.losses, [&](const LayerLoss& loss) { return own_snr(loss) > kLosslessSnr; });
  std::ranges::stable_sort(found.losses, {}, own_snr);
  return found;
}

}  // namespace plumb::tasks
