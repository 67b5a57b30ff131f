#pragma once

#include <string>
#include <vector>

namespace plumb::tools {

// Those of this CPU's extensions that matter to inference, for people.
std::vector<std::string> cpu_features();

}  // namespace plumb::tools
