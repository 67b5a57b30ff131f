// Text in aligned columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plumb::cli {

using Row = std::vector<std::string>;

// `alignment` has an 'l' or an 'r' for each column. Every line is indented.
std::string table(std::string_view alignment, const std::vector<Row>& rows);

}  // namespace plumb::cli
