// Loads, plans, runs and optimizes a model file. Besides not crashing, every way of running a model
// of integers must give the reference's bytes.
#include <algorithm>
#include <functional>
#include <optional>
#include <string_view>

#include "analysis/optimize.h"
#include "analysis/runner.h"
#include "core/dtype.h"
#include "core/target.h"
#include "formats/tflite/writer.h"
#include "fuzz/fuzzer.h"
#include "fuzz/mutate_graph.h"
#include "fuzz/mutate_module.h"
#include "program/checker.h"

namespace plumb::fuzz {
namespace {

using Values = std::vector<runtime::Bytes>;

SharedBytes copy_of(const std::uint8_t* data, std::size_t size) {
  const auto* bytes = reinterpret_cast<const std::byte*>(data);
  return share({bytes, bytes + size});
}

// The bytes choose, so that a finding can be replayed.
ModelOptions options_for(const Graph& graph, std::size_t hash) {
  const auto choose = [&](std::size_t count) { return std::exchange(hash, hash / count) % count; };
  ModelOptions options;
  options.target = kTargets[choose(std::size(kTargets))];
  if (!runs_here(options.target) && choose(4) != 0) options.target = Target::host;
  if (options.target == Target::opencl) options.target = Target::portable;
  options.prefer = choose(2) == 0 ? Preference::speed : Preference::memory;
  options.threads = choose(8) == 0 ? 3 : 1;
  options.keep_inputs = choose(4) == 0;
  if (choose(8) == 0) options.arena_limit = 1 + choose(4096);
  if (choose(8) == 0 && graph.inputs.size() == 1) {
    Shape shape = graph.tensors[graph.inputs[0]].shape;
    if (shape.rank() > 0)
      shape[static_cast<int>(choose(shape.rank()))] = 1 + static_cast<int>(choose(40));
    options.shapes = {{.shape = shape}};
  }
  return options;
}

bool is_quick(const Program& program) {
  constexpr std::int64_t kMostWork = 1 << 20;
  auto work = static_cast<std::int64_t>(program.arena_bytes + program.state_bytes);
  for (const Layer& layer : program.layers) work += std::min(layer.multiply_adds, kMostWork);
  return work < kMostWork;
}

// Nothing if the model is refused, slow, or for another machine, or if its data is bad.
// The outputs are those of the last of several runs, so that they depend on the state.
std::optional<Values> results_of(const formats::ModelFile& file, ModelOptions options) {
  constexpr int kRuns = 3;
  options.max_loop_iterations = 64;
  const auto model = analysis::compile_shared(file, options);
  if (!model || !is_quick((*model)->program)) return std::nullopt;
  require(static_cast<bool>(check_program((*model)->program)), "a plan passes the checker");
  if (!runs_here(options.target)) return std::nullopt;
  const auto runner = analysis::make_runner(*model);
  if (!runner) return std::nullopt;
  std::optional<Values> results;
  for (int run = 0; run < ((*model)->program.state_bytes == 0 ? 1 : kRuns); ++run) {
    auto outputs = (*runner)->run(runtime::random_inputs((*model)->inputs, run));
    if (!outputs) return std::nullopt;
    results = std::move(*outputs);
  }
  return results;
}

bool has_floats(const Graph& graph) {
  bool found = false;
  for_each_graph(graph, [&](const Graph& part) {
    found |= std::ranges::any_of(part.tensors, is_float, &Tensor::type);
  });
  return found;
}

// The results of the optimized file under its own plan, if it has one.
std::optional<Values> optimized_results(const SharedBytes& bytes, formats::Format format) {
  const auto once = analysis::optimize(bytes, format);
  if (!once) return std::nullopt;
  const SharedBytes written = share(once->file);
  const auto twice = analysis::optimize(written, format);
  require(static_cast<bool>(twice), "an optimized file loads");
  require(twice->after.operators < twice->before.operators || twice->file == once->file,
          "optimizing again changes nothing, unless it can fold more than one budget's worth");
  return results_of(*formats::read_model(written),
                    {.plan = once->plan_table.empty() ? PlanSource::fresh : PlanSource::file});
}

void exercise(const SharedBytes& bytes, std::size_t hash) {
  const auto file = formats::read_model(bytes);
  if (!file) return;
  ModelOptions options = options_for(file->graph(), hash / 8);
  if (file->plan) options.plan = PlanSource::file;
  const bool optimizes = hash % 8 < 2;
  if (optimizes) options.shapes = {};
  const std::optional<Values> results =
      optimizes ? optimized_results(
                      bytes, hash % 2 == 0 ? formats::Format::tflite : formats::Format::circle)
                : results_of(*file, options);
  if (!results || has_floats(file->graph())) return;
  const std::optional<Values> expected =
      results_of(*file, {.target = Target::reference, .shapes = options.shapes});
  require(!expected || results == expected, "integer results equal the reference's");
}

// The size of the file, or 0 if there is none that fits.
std::size_t write_into(const Module& module, unsigned seed, std::uint8_t* data, std::size_t room) {
  const auto file = formats::write_model(
      module, {seed % 2 == 0 ? formats::Format::tflite : formats::Format::circle});
  if (!file || file->size() > room) return 0;
  std::ranges::copy(*file, reinterpret_cast<std::byte*>(data));
  return file->size();
}

}  // namespace
}  // namespace plumb::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  plumb::fuzz::exercise(plumb::fuzz::copy_of(data, size), std::hash<std::string_view>()(text));
  return 0;
}

// One change in five is to the bytes, for the reader's sake.
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                    unsigned seed) {
  using namespace plumb;
  if (auto file = formats::read_model(fuzz::copy_of(data, size)); file && seed % 5 != 0) {
    fuzz::mutate_module(file->module, seed);
    if (const std::size_t made = fuzz::write_into(file->module, seed, data, max_size)) return made;
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                      const std::uint8_t* second, std::size_t second_size,
                                      std::uint8_t* out, std::size_t max_size, unsigned seed) {
  using namespace plumb;
  auto head = formats::read_model(fuzz::copy_of(first, first_size));
  const auto tail = formats::read_model(fuzz::copy_of(second, second_size));
  if (!head || !tail) return 0;
  fuzz::splice_graphs(head->graph(), tail->graph(), seed);
  return fuzz::write_into(module_of(head->graph()), seed, out, max_size);
}
