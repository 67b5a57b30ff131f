// Runs a model and reads its outputs. The command and the Python package both work through this.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "runtime/runner.h"
#include "tasks/inputs/input_value.h"
#include "tasks/predictions/output_reading.h"
#include "tasks/predictions/prediction.h"

namespace plumb::tasks {

// Use it from one thread at a time.
class Predictor {
 public:
  static Outcome<Predictor> create(const DescribedModel& described, runtime::SharedModel model,
                                   const ReadingOptions& options);

  // Each call starts from the model's initial state. If `original` has a recording, that takes the
  // place of `inputs`: its windows run in turn and share the state, and `on_window` hears of each.
  Outcome<Prediction> predict(std::span<const runtime::Bytes> inputs, const Original& original,
                              const std::function<void()>& on_window = {});

  [[nodiscard]] const OutputReading& reading() const { return reading_; }

  // It is made when it is first needed, because for an emulated target that takes a compiler.
  Outcome<runtime::Runner*> runner();

 private:
  Outcome<Prediction> listen(runtime::Runner& runner, const Recording& recording,
                             const std::function<void()>& on_window) const;
  Outcome<> read_outputs(Prediction& prediction) const;
  [[nodiscard]] std::vector<ScoredClass> top_of(std::span<const double> scores) const;
  [[nodiscard]] std::vector<ScoredClass> top_of_window(
      std::span<const runtime::Bytes> outputs) const;

  runtime::SharedModel model_;
  ReadingOptions options_;
  OutputReading reading_;
  std::vector<std::string> notes_;
  std::unique_ptr<runtime::Runner> runner_;
};

}  // namespace plumb::tasks
