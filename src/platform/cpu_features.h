#pragma once

#include <string>
#include <vector>

namespace plumb::platform {

// Those of this CPU's extensions that matter to inference, for people.
std::vector<std::string> cpu_features();

}  // namespace plumb::platform
