#include "cli/report/table.h"

#include <algorithm>

namespace plumb::cli {
namespace {

// In code points of UTF-8.
std::size_t width_of(const std::string& cell) {
  std::size_t width = 0;
  for (const char byte : cell) width += (byte & 0xc0) == 0x80 ? 0 : 1;
  return width;
}

}  // namespace

std::string table(std::string_view alignment, const std::vector<Row>& rows) {
  // A longer cell pushes its own row out of line, and leaves the others narrow.
  constexpr std::size_t kMaxColumnWidth = 60;
  std::vector<std::size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(width_of(row[i]), kMaxColumnWidth));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string padding(widths[i] - std::min(width_of(row[i]), widths[i]), ' ');
      line += "  " + (alignment[i] == 'r' ? padding + row[i] : row[i] + padding);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace plumb::cli
