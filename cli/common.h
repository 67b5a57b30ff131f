// The tools' vocabulary, which the whole command line speaks.
#pragma once

#include "runtime/values.h"
#include "text/text.h"

namespace plumb::cli {

using tools::Bytes;
using tools::concat;
using tools::counted;
using tools::describe_type;
using tools::fixed;
using tools::grouped;
using tools::join;
using tools::Outcome;
using tools::percent;
using tools::refusal;

}  // namespace plumb::cli
