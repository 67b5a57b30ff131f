#include "plan/foreign/one_plan.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/bytes.h"
#include "core/error.h"
#include "formats/plans/keyed_table.h"
#include "plan/foreign/one_scratch.h"
#include "plan/foreign/one_walk.h"

namespace plumb::plan {
namespace {

using formats::KeyedTable;

// The words of an entry.
constexpr std::size_t kOrderWord = 0;
constexpr std::size_t kOffsetWord = 1;
constexpr std::size_t kScratchWord = 2;

bool stores_activation(const OneNode& node) {
  return node.tensor != kAbsent && node.kind != OneNode::Kind::constant &&
         node.kind != OneNode::Kind::output;
}

Status check_keys(const KeyedTable& table, const std::vector<OneNode>& nodes) {
  for (const auto& [key, words] : table) {
    if (key >= nodes.size()) {
      return invalid("it has the key ", key, ", but the graph has only ", nodes.size(), " nodes");
    }
    if (words.empty()) return invalid("its entry with key ", key, " is empty");
  }
  return {};
}

// ONE obeys the order only if every node has an entry, and else follows the walk. Plans for
// onert-micro leave out the constants, and use the word for something else.
Result<std::vector<std::int32_t>> decode_order(const KeyedTable& table,
                                               const std::vector<OneNode>& nodes,
                                               std::size_t operations) {
  std::vector<std::int32_t> places(nodes.size(), -1);
  std::vector<bool> is_placed(operations);
  for (std::uint32_t key = 0; key < nodes.size(); ++key) {
    if (nodes[key].kind != OneNode::Kind::operation) continue;
    const std::uint32_t place = table.size() == nodes.size() ? table.at(key)[kOrderWord] : key;
    if (place >= nodes.size() || places[place] >= 0) {
      return invalid("it puts operator ", nodes[key].operation, " at place ", place,
                     " in the order, which is taken or out of range");
    }
    places[place] = nodes[key].operation;
    is_placed[nodes[key].operation] = true;
  }
  std::erase(places, -1);
  // What no output needs has no entry.
  for (std::int32_t index = 0; index < std::ssize(is_placed); ++index) {
    if (!is_placed[index]) places.push_back(index);
  }
  return places;
}

// A tensor without a key would lie at offset 0, on top of another.
Status check_all_keyed(const Graph& graph, const std::vector<OneNode>& nodes) {
  std::vector<bool> has_key(graph.tensors.size());
  for (const OneNode& node : nodes) {
    if (stores_activation(node)) has_key[node.tensor] = true;
  }
  const auto all_keyed = [&](const std::vector<TensorId>& ids) {
    return std::ranges::all_of(ids, [&](TensorId id) -> bool { return has_key[id]; });
  };
  if (all_keyed(graph.inputs) && std::ranges::all_of(graph.nodes, all_keyed, &Node::outputs)) {
    return {};
  }
  return unsupported("ONE's table cannot place an input or a result that no output needs");
}

// Each node's place: first what needs no work, then the operators in the graph's order with their
// results, and last the outputs.
std::vector<std::uint32_t> encode_order(const std::vector<OneNode>& nodes) {
  std::vector<std::uint32_t> keys(nodes.size());
  std::iota(keys.begin(), keys.end(), 0);
  std::ranges::stable_sort(keys, {}, [&](std::uint32_t key) {
    return std::pair(nodes[key].kind == OneNode::Kind::output, nodes[key].operation);
  });
  std::vector<std::uint32_t> places(nodes.size());
  for (std::uint32_t place = 0; place < keys.size(); ++place) places[keys[place]] = place;
  return places;
}

}  // namespace

Result<FilePlan> decode_one_plan(std::span<const std::byte> bytes, const Graph& graph) {
  PLUMB_TRY_VALUE(table, formats::decode_keyed_table(bytes));
  const std::vector<OneNode> nodes = walk_as_one_does(graph);
  PLUMB_TRY(check_keys(table, nodes));

  FilePlan plan;
  plan.tensor_offsets.assign(graph.tensors.size(), FilePlan::kUnplaced);
  plan.scratch_offsets.assign(graph.nodes.size(), FilePlan::kUnplaced);
  for (std::uint32_t key = 0; key < nodes.size(); ++key) {
    const OneNode& node = nodes[key];
    std::span<const std::uint32_t> words;
    if (const auto entry = table.find(key); entry != table.end()) words = entry->second;
    if (stores_activation(node)) {
      if (words.size() <= kOffsetWord) {
        return invalid("it has no offset for tensor ", node.tensor, ", whose key is ", key);
      }
      plan.tensor_offsets[node.tensor] = words[kOffsetWord];
    }
    if (node.kind == OneNode::Kind::operation && words.size() > kScratchWord) {
      plan.scratch_offsets[node.operation] = words[kScratchWord];
    }
  }
  PLUMB_TRY_VALUE(order, decode_order(table, nodes, graph.nodes.size()));
  plan.order = std::move(order);
  return plan;
}

Result<EncodedOnePlan> encode_one_plan(const FilePlan& plan, std::int64_t arena_bytes,
                                       const Graph& graph) {
  constexpr std::int64_t kAlignment = 16;
  const std::vector<OneNode> nodes = walk_as_one_does(graph);
  PLUMB_TRY(check_all_keyed(graph, nodes));
  const std::vector<std::uint32_t> places = encode_order(nodes);

  KeyedTable table;
  for (std::uint32_t key = 0; key < nodes.size(); ++key) {
    const OneNode& node = nodes[key];
    std::int64_t offset = 0;  // For a node that stores nothing.
    if (node.kind == OneNode::Kind::constant) {
      offset = round_up(arena_bytes, kAlignment);
      arena_bytes = offset + node.constant_bytes;
    } else if (node.tensor != kAbsent) {
      offset = std::max<std::int64_t>(plan.tensor_offsets[node.tensor], 0);
    }
    table[key] = {places[key], static_cast<std::uint32_t>(offset)};
    if (node.kind == OneNode::Kind::operation &&
        plan.scratch_offsets[node.operation] != FilePlan::kUnplaced) {
      for (const std::int64_t area : one_scratch_areas(graph, graph.nodes[node.operation])) {
        table[key].push_back(
            static_cast<std::uint32_t>(plan.scratch_offsets[node.operation] + area));
      }
    }
  }
  if (arena_bytes > kMaxBytes) {
    return unsupported("with the constants, ONE's arena would exceed ", kMaxBytes, " bytes");
  }
  return EncodedOnePlan{formats::encode_keyed_table(table), arena_bytes};
}

}  // namespace plumb::plan
