// A page about a compiled model: its arena over time, and each layer's work and kernel.
#pragma once

#include <string>

#include <span>
#include "cli/report/signature_list.h"
#include "runtime/compile.h"

namespace plumb::cli {

// Self-contained HTML, with no script.
std::string html_report(const std::string& name, const runtime::CompiledModel& model,
                        std::span<const SignatureSummary> signatures);

}  // namespace plumb::cli
