#include "tasks/classes/accuracy.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "analysis/runner.h"
#include "platform/threads.h"
#include "tasks/classes/ranking.h"
#include "tasks/inputs/folders.h"

namespace plumb::tasks {
namespace {

Outcome<InputValue> read_picture(const PictureInput& input, const std::filesystem::path& path) {
  PLUMB_TRY_VALUE(file, read_listed_file(path));
  Outcome<InputValue> value = input.convert(file.bytes);
  if (!value) return refusal("cannot use ", path.string(), ": ", value.error().message());
  return value;
}

Outcome<Verdict> classify(const Classifier& classifier, runtime::Runner& runner,
                          const Example& example) {
  const Outcome<InputValue> input = read_picture(classifier.input, example.file);
  if (!input) return Verdict{.problem = input.error().message()};
  runner.reset();
  PLUMB_TRY_VALUE(outputs, runner.run({&input->bytes, 1}));
  const TensorInfo& info = classifier.model->outputs[classifier.output];
  const std::vector<double> scores = runtime::stored_values(info.type, outputs[classifier.output]);
  const std::vector<std::size_t> best = top_classes(std::span(scores).first(class_count(info)), 5);
  return Verdict{best.front() == example.expected, std::ranges::count(best, example.expected) != 0,
                 best.front()};
}

}  // namespace

Outcome<std::vector<Verdict>> classify_all(const Classifier& classifier,
                                           std::span<const Example> examples, std::size_t workers,
                                           const std::function<void(const Verdict&)>& on_verdict) {
  std::vector<Verdict> verdicts(examples.size());
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  const auto work = [&]() -> Outcome<> {
    PLUMB_TRY_VALUE(runner, analysis::make_runner(classifier.model));
    for (std::size_t i = next++; i < examples.size(); i = next++) {
      PLUMB_TRY_VALUE(verdict, classify(classifier, *runner, examples[i]));
      const std::scoped_lock lock(reporting);
      on_verdict(verdict);
      verdicts[i] = std::move(verdict);
    }
    return {};
  };
  PLUMB_TRY(platform::run_on_threads(workers, work));
  return verdicts;
}

}  // namespace plumb::tasks
