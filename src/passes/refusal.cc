#include "passes/refusal.h"

#include <algorithm>

namespace plumb::passes {
namespace {

// As in "operators 3, 8, 13 and 20 more".
std::string list_operators(const std::set<std::int32_t>& nodes) {
  constexpr std::size_t kListed = 3;
  std::string text = nodes.size() == 1 ? "operator " : "operators ";
  auto node = nodes.begin();
  for (std::size_t i = 0; i < std::min(nodes.size(), kListed); ++i) {
    text += (i == 0 ? "" : ", ") + std::to_string(*node++);
  }
  if (nodes.size() > kListed) text += " and " + std::to_string(nodes.size() - kListed) + " more";
  return text;
}

}  // namespace

Refusal::Line& Refusal::line_for(const Reason& reason, ErrorCode code) {
  if (code == ErrorCode::invalid) code_ = ErrorCode::invalid;
  const auto [entry, is_new] = positions_.try_emplace(reason, lines_.size());
  if (is_new) lines_.push_back({reason});
  return lines_[entry->second];
}

void Refusal::add(const Error& error) { line_for({.text = error.message()}, error.code()); }

void Refusal::add(const Node& node, const Error& error) {
  const std::string op = operator_name(node);
  line_for({node.file_subgraph, op, error.message()}, error.code()).nodes.insert(node.file_index);
}

void Refusal::add(const Refusal& other) {
  for (const Line& line : other.lines_) {
    line_for(line.reason, other.code_).nodes.insert(line.nodes.begin(), line.nodes.end());
  }
}

Result<void, LoadError> Refusal::result() const {
  if (lines_.empty()) return {};
  std::string message;
  for (const Line& line : lines_) {
    if (!message.empty()) message += '\n';
    const Reason& reason = line.reason;
    if (reason.subgraph != 0) message += "subgraph " + std::to_string(reason.subgraph) + ", ";
    if (!line.nodes.empty()) message += list_operators(line.nodes) + " (" + reason.op + "): ";
    message += reason.text;
  }
  return LoadError(code_, message);
}

}  // namespace plumb::passes
