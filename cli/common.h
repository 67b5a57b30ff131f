// The tools' vocabulary, which the whole command line speaks.
#pragma once

#include "runtime/values.h"
#include "text/text.h"

namespace plumb::cli {

using runtime::Bytes;
using runtime::describe_type;

}  // namespace plumb::cli
