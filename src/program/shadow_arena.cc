#include "program/shadow_arena.h"

#include <iterator>

namespace plumb::inline program {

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

}  // namespace plumb::inline program
