#include "analysis/host_runner.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "platform/interrupt.h"
#include "runtime/instance.h"

namespace plumb::analysis {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

// A part of profiling: its share of the time, and bounds on its runs.
struct Phase {
  double share;
  std::size_t min_runs;
  std::size_t max_runs;  // Keeps the samples of a tiny model from filling memory.
};

// The whole model gets most of the time, because its figure is the one that users compare. A median
// needs three runs, and a run that is timed layer by layer stores a sample for each layer.
constexpr Phase kWarmUp = {0.1, 1, 100'000};
constexpr Phase kWholeModel = {0.6, 3, 1'000'000};
constexpr Phase kLayerByLayer = {0.3, 3, 5'000};

double median_of(std::vector<double>& samples) {
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::nth_element(samples.begin(), middle, samples.end());
  return *middle;
}

class HostRunner final : public runtime::Runner {
 public:
  explicit HostRunner(runtime::Instance instance) : instance_(std::move(instance)) {}

  Outcome<std::vector<runtime::Bytes>> run(std::span<const runtime::Bytes> inputs) override {
    PLUMB_TRY(timed_run(inputs, {}));
    std::vector<runtime::Bytes> outputs;
    for (std::size_t k = 0; k < instance_.model().outputs.size(); ++k) {
      const Buffer output = instance_.output(k);
      outputs.emplace_back(output.data(), output.data() + output.size());
    }
    return outputs;
  }

  void reset() override { instance_.reset(); }

  Outcome<runtime::Profile> profile(std::span<const runtime::Bytes> inputs,
                                    double seconds) override {
    std::vector<std::vector<double>> layers(instance_.model().program.layers.size());
    PLUMB_TRY(sample(inputs, kWarmUp, seconds, {}));
    PLUMB_TRY_VALUE(whole, sample(inputs, kWholeModel, seconds, {}));
    PLUMB_TRY(sample(inputs, kLayerByLayer, seconds, layers));
    runtime::Profile profile = {
        .median = median_of(whole), .minimum = std::ranges::min(whole), .runs = std::ssize(whole)};
    for (std::vector<double>& samples : layers) profile.layers.push_back(median_of(samples));
    PLUMB_TRY_VALUE(executions, count_executions(inputs));
    profile.executions = std::move(executions);
    return profile;
  }

 private:
  // A run may overwrite its inputs, so each gets them afresh, before the clock starts.
  Outcome<double> timed_run(std::span<const runtime::Bytes> inputs, LayerTimes times,
                            StepCounts counts = {}) {
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      std::ranges::copy(inputs[k], instance_.input(k).data());
    }
    const Clock::time_point start = Clock::now();
    PLUMB_TRY(instance_.run(times, counts));
    return Microseconds(Clock::now() - start).count();
  }

  Outcome<std::vector<std::int64_t>> count_executions(std::span<const runtime::Bytes> inputs) {
    const std::vector<Step>& steps = instance_.model().program.steps;
    std::vector<std::int64_t> by_step(steps.size());
    reset();
    PLUMB_TRY(timed_run(inputs, {}, by_step));
    std::vector<std::int64_t> by_layer;
    for (std::size_t k = 0; k < steps.size(); ++k) {
      by_layer.insert(by_layer.end(), steps[k].layer_count, by_step[k]);
    }
    return by_layer;
  }

  // Returns the time of each run. Unless `layers` is empty, it also appends each layer's there.
  Outcome<std::vector<double>> sample(std::span<const runtime::Bytes> inputs, const Phase& phase,
                                      double seconds, std::span<std::vector<double>> layers) {
    const auto end = Clock::now() + std::chrono::duration<double>(seconds * phase.share);
    std::vector<std::chrono::nanoseconds> times(layers.size());
    std::vector<double> runs;
    while (runs.size() < phase.min_runs || (runs.size() < phase.max_runs && Clock::now() < end)) {
      PLUMB_TRY(platform::check_interrupt());
      reset();
      PLUMB_TRY_VALUE(time, timed_run(inputs, times));
      runs.push_back(time);
      for (std::size_t i = 0; i < layers.size(); ++i) {
        layers[i].push_back(Microseconds(std::exchange(times[i], {})).count());
      }
    }
    return runs;
  }

  runtime::Instance instance_;
};

}  // namespace

Outcome<std::unique_ptr<runtime::Runner>> make_host_runner(runtime::SharedModel model) {
  PLUMB_TRY_VALUE(instance, runtime::Instance::create(std::move(model)));
  return std::unique_ptr<runtime::Runner>(std::make_unique<HostRunner>(std::move(instance)));
}

}  // namespace plumb::analysis
