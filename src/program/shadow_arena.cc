#include "program/shadow_arena.h"

#include <iterator>
#include <utility>

namespace plumb::inline program {

std::string ShadowArena::name_of(TensorId tensor) {
  if (tensor == kScratch) return "scratch";
  return tensor == kOtherState ? "other state" : "tensor " + std::to_string(tensor);
}

void ShadowArena::write(const Piece& piece) {
  if (piece.size == 0) return;
  const std::int64_t end = piece.address + piece.size;
  const auto past = contents_.upper_bound(end);
  const Content following = std::prev(past)->second;
  contents_.erase(contents_.lower_bound(piece.address), past);
  contents_[piece.address] = {piece.tensor, piece.address - piece.position};
  contents_[end] = following;
}

std::optional<TensorId> ShadowArena::find_intruder(const Piece& piece) const {
  if (piece.size == 0) return std::nullopt;
  const Content expected = {piece.tensor, piece.address - piece.position};
  for (auto entry = std::prev(contents_.upper_bound(piece.address));
       entry != contents_.end() && entry->first < piece.address + piece.size; ++entry) {
    if (entry->second != expected) return entry->second.tensor;
  }
  return std::nullopt;
}

void ShadowArena::keep_common(const ShadowArena& other) {
  const auto at = [](const ShadowArena& arena, std::int64_t address) {
    return std::prev(arena.contents_.upper_bound(address))->second;
  };
  std::map<std::int64_t, Content> common = contents_;
  common.insert(other.contents_.begin(), other.contents_.end());
  for (auto& [address, content] : common) {
    if (at(*this, address) != at(other, address)) content = {};
  }
  contents_ = std::move(common);
}

}  // namespace plumb::inline program
