// Rewrites a model file for its format's own runtime: folded, repaired, and with a memory plan.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/tflite/format.h"
#include "ir/graph.h"
#include "runtime/values.h"
#include "text/text.h"

namespace plumb::analysis {

struct ModelSize {
  std::int64_t operators = 0;
  std::int64_t tensors = 0;
  std::int64_t file_bytes = 0;
  // Activations and scratch, as Plumb plans them for the runtime of the format that is written.
  std::optional<std::int64_t> arena_bytes = {};
};

struct Optimized {
  runtime::Bytes file = {};
  ModelSize before = {};
  ModelSize after = {};
  std::string plan_table = {};        // Empty if the file could not be given a safe plan.
  std::string plan_problem = {};      // Why not. It is also among the notes or the warnings.
  std::int64_t plan_arena_bytes = 0;  // All that the table addresses; ONE's includes constants.
  std::vector<std::string> repairs = {};
  std::vector<std::string> notes = {};     // What else a user of the file should know.
  std::vector<std::string> warnings = {};  // Why the format's own runtime may not do as asked.
};

// Of `options`, only the shapes and their signatures, the custom operators, `keep_inputs` and
// `arena_limit` matter. The result is the same on every machine, and optimizing it again gives the
// same bytes.
Outcome<Optimized> optimize(const SharedBytes& source, formats::Format format,
                            const ModelOptions& options = {});

}  // namespace plumb::analysis
