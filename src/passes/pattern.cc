#include "passes/pattern.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/bytes.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

using Rest = Pattern::Rest;

Pattern any_tensor() {
  return Pattern([](Match& /*match*/, TensorId /*id*/, const Rest& rest) { return rest(); });
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the pattern is long.
bool match_each(Match& match, std::span<const Pattern> patterns, std::span<const TensorId> ids,
                const Rest& rest) {
  if (patterns.empty()) return rest();
  return !ids.empty() && patterns[0].matches(match, ids[0], [&] {
    return match_each(match, patterns.subspan(1), ids.subspan(1), rest);
  });
}

std::vector<const Node*> in_graph_order(std::vector<const Node*> nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

}  // namespace

Pattern::Pattern(double value)
    : Pattern(such_that(any_tensor(), [value](const Match& match, TensorId id) {
        const std::optional<float> number = number_in(match.tensor(id));
        return number && is_close(*number, value);
      })) {}

bool Pattern::matches(Match& match, TensorId id, const Rest& rest) const {
  return id != kAbsent && (*rule_)(match, match.source_of(id), rest);
}

Capture::Capture() : Capture(any_tensor()) {}

Capture::Capture(const Pattern& pattern) : Capture(pattern, std::make_shared<char>()) {}

Capture::Capture(const Pattern& pattern, Name name)
    : Pattern([pattern, name](Match& match, TensorId id, const Rest& rest) {
        for (const auto& [captor, tensor] : match.captured_) {
          if (captor == name.get()) return tensor == id && rest();
        }
        match.captured_.emplace_back(name.get(), id);
        if (pattern.matches(match, id, rest)) return true;
        match.captured_.pop_back();
        return false;
      }),
      name_(std::move(name)) {}

Pattern apply(Op op, std::vector<Pattern> inputs, Activation harmless) {
  return Pattern(
      [op, harmless, inputs = std::move(inputs)](Match& match, TensorId id, const Rest& rest) {
        const Node* const node = match.producer(id);
        if (node == nullptr || node->op != op) return false;
        const bool clamps = node->activation != Activation::none() && node->activation != harmless;
        if (clamps && !match.nodes_.empty()) return false;
        match.nodes_.push_back(node);
        if (match_each(match, inputs, node->inputs, rest)) return true;
        if (op == Op::add || op == Op::mul || op == Op::squared_difference) {
          const TensorId swapped[] = {node->inputs[1], node->inputs[0]};
          if (match_each(match, inputs, swapped, rest)) return true;
        }
        match.nodes_.pop_back();
        return false;
      });
}

Pattern either(std::vector<Pattern> choices) {
  return Pattern([choices = std::move(choices)](Match& match, TensorId id, const Rest& rest) {
    return std::ranges::any_of(
        choices, [&](const Pattern& choice) { return choice.matches(match, id, rest); });
  });
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than there are factors.
Pattern product(const std::vector<Pattern>& factors) {
  if (factors.size() == 1) return factors[0];
  // Bit k of `sides` says which operand of the last MUL holds factor k. The last is on the left.
  std::vector<Pattern> groupings;
  for (unsigned sides = 1; sides < 1U << (factors.size() - 1); ++sides) {
    std::vector<Pattern> operands[2];
    for (std::size_t k = 0; k < factors.size(); ++k) operands[sides >> k & 1].push_back(factors[k]);
    groupings.push_back(product(operands[0]) * product(operands[1]));
  }
  return either(std::move(groupings));
}

Pattern such_that(Pattern pattern, std::function<bool(const Match&, TensorId)> test) {
  return Pattern([pattern = std::move(pattern), test = std::move(test)](Match& match, TensorId id,
                                                                        const Rest& rest) {
    return pattern.matches(match, id, [&] { return test(match, id) && rest(); });
  });
}

Pattern any_constant() {
  return such_that(any_tensor(), [](const Match& match, TensorId id) {
    return is_float_constant(match.tensor(id));
  });
}

Pattern any_number() {
  return such_that(any_tensor(), [](const Match& match, TensorId id) {
    return number_in(match.tensor(id)).has_value();
  });
}

Pattern operator-(const Pattern& a) { return either({apply(Op::neg, {a}), 0.0 - a, a * -1.0}); }

Pattern squared(const Pattern& a) {
  return either({apply(Op::square, {a}), a * a, apply(Op::pow, {a, 2.0})});
}

Pattern times(const Pattern& a, double factor) { return either({a * factor, a / (1 / factor)}); }

std::optional<float> number_in(const Tensor& tensor) {
  if (!is_float_constant(tensor) || tensor.bytes() == 0) return std::nullopt;
  const std::span<const std::byte> bytes = tensor.data.bytes;
  const bool repeats = std::equal(bytes.begin() + sizeof(float), bytes.end(), bytes.begin());
  return repeats ? std::optional(load<float>(bytes.data())) : std::nullopt;
}

bool is_close(double value, double wanted) {
  // A tenth of the tolerance for floats. It admits 1.4142 for the square root of 2.
  constexpr double kTolerance = 1e-5;
  return std::abs(value - wanted) <= kTolerance * std::abs(wanted);
}

Match::Match(Graph& graph)
    : graph_(graph),
      producers_(graph.tensors.size()),
      sources_(graph.tensors.size()),
      uses_(graph.tensors.size()) {
  std::iota(sources_.begin(), sources_.end(), 0);
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.outputs) producers_[id] = &node;
    if (only_reshapes(node.op) && same_encoding(tensor(node.inputs[0]), tensor(node.outputs[0]))) {
      sources_[node.outputs[0]] = sources_[node.inputs[0]];
      continue;
    }
    for (const TensorId id : node.inputs) {
      if (id != kAbsent) ++uses_[sources_[id]];
    }
  }
  for (const TensorId id : graph.outputs) ++uses_[sources_[id]];
  for (const StateTensors& state : graph.states) ++uses_[sources_[state.after]];
}

TensorId Match::operator[](const Capture& capture) const {
  for (const auto& [captor, tensor] : captured_) {
    if (captor == capture.name_.get()) return tensor;
  }
  return kAbsent;
}

TensorId Match::shaped_as_result(const Capture& capture) const {
  const TensorId source = (*this)[capture];
  for (const Node* const node : nodes_) {
    for (const TensorId id : node->inputs) {
      if (id != kAbsent && sources_[id] == source && tensor(id).shape == result().shape) return id;
    }
  }
  return tensor(source).shape == result().shape ? source : kAbsent;
}

bool Match::find(const Pattern& pattern, const Node& node, const Rest& accept) {
  nodes_.clear();
  captured_.clear();
  return !only_reshapes(node.op) &&
         pattern.matches(*this, node.outputs[0], [&] { return is_self_contained() && accept(); });
}

bool Match::is_self_contained() const {
  const std::vector<const Node*> nodes = in_graph_order(nodes_);
  return std::all_of(nodes.begin(), nodes.end() - 1, [&](const Node* inner) {
    const TensorId result = inner->outputs[0];
    const auto is_result = [&](TensorId id) { return id != kAbsent && sources_[id] == result; };
    std::int64_t uses = 0;
    for (const Node* const node : nodes) uses += std::ranges::count_if(node->inputs, is_result);
    return uses == uses_[result];
  });
}

bool fuse_matches(Graph& graph, const Pattern& pattern, const Replacer& replace) {
  // By TensorId: whether its node must stay, or has become a part of a later one.
  std::vector<bool> is_settled = find_sources_of_integers(graph);
  Match match(graph);
  std::vector<std::pair<Node*, Node>> replacements;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (node->outputs.size() != 1 || is_settled[node->outputs[0]]) continue;
    if (graph.tensors[node->outputs[0]].type != DType::float32) continue;
    if (graph.tensors[node->outputs[0]].bytes() == 0) continue;
    std::optional<Node> fused;
    const auto accept = [&] {
      fused = replace(match);
      return fused && (node->activation == Activation::none() ||
                       ops::definition_of(fused->op).traits.takes_activation);
    };
    if (!match.find(pattern, *node, accept) || !fused) continue;
    fused->outputs = node->outputs;
    fused->activation = node->activation;
    fused->file_index = node->file_index;
    fused->file_subgraph = node->file_subgraph;
    for (const Node* const part : in_graph_order(match.nodes())) {
      fused->fused.push_back(part->op);
      is_settled[part->outputs[0]] = true;
    }
    replacements.emplace_back(&*node, std::move(*fused));
  }
  for (auto& [node, fused] : replacements) *node = std::move(fused);
  return !replacements.empty();
}

}  // namespace plumb::passes
