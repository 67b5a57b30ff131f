#include "passes/refusal.h"

#include <algorithm>

namespace plumb::passes {
namespace {

// As in "operators 3, 8, 13 and 20 more".
std::string list_operators(const std::vector<std::int32_t>& nodes) {
  constexpr std::size_t kListed = 3;
  std::string text = nodes.size() == 1 ? "operator " : "operators ";
  for (std::size_t i = 0; i < std::min(nodes.size(), kListed); ++i) {
    text += (i == 0 ? "" : ", ") + std::to_string(nodes[i]);
  }
  if (nodes.size() > kListed) text += " and " + std::to_string(nodes.size() - kListed) + " more";
  return text;
}

}  // namespace

Refusal::Line& Refusal::line_for(const std::string& op, const Error& error) {
  if (error.code() == ErrorCode::invalid) code_ = ErrorCode::invalid;
  const auto [entry, is_new] = positions_.try_emplace({op, error.message()}, lines_.size());
  if (is_new) lines_.push_back({op, error.message(), {}});
  return lines_[entry->second];
}

void Refusal::add(const Error& error) { line_for("", error); }

void Refusal::add(const Node& node, const Error& error) {
  const std::string op = operator_name(node);
  line_for(op, error).nodes.push_back(node.file_index);
}

Result<void, LoadError> Refusal::result() const {
  if (lines_.empty()) return {};
  std::string message;
  for (const Line& line : lines_) {
    if (!message.empty()) message += '\n';
    if (!line.nodes.empty()) message += list_operators(line.nodes) + " (" + line.op + "): ";
    message += line.reason;
  }
  return LoadError(code_, message);
}

}  // namespace plumb::passes
