// What a source file says beyond its module, for a caller that is about to rewrite it.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"

namespace plumb::formats {

// A sentence for each wrong field of `source` that is right once `module` is written.
std::vector<std::string> repairs_by_writing(const Module& module, const SharedBytes& source);

// The innermost axis that `source` lets a caller resize in any input, or -1 if there is none.
int last_open_axis(const Module& module, const SharedBytes& source);

}  // namespace plumb::formats
