// Lists every signature of a model, whether or not it can run.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "cli/commands/commands.h"

namespace plumb::cli {

struct SignatureSummary {
  SignatureInfo info = {};
  std::size_t arena_bytes = 0;  // For it alone.

  // As in "Signature 'decode'".
  [[nodiscard]] std::string title() const;
};

// The first is the one that the rest of the reply describes.
void report_signatures(std::span<const SignatureSummary> signatures, Reply& reply);

}  // namespace plumb::cli
