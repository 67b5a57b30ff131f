// Plumb's one hash function.
#pragma once

#include <cstdint>
#include <string_view>

namespace plumb {

// FNV-1a, of 32 or 64 bits. Exported folders store its results, so it must never change.
template <class Word = std::uint32_t>
constexpr Word hash_of(std::string_view text) {
  static_assert(sizeof(Word) == 4 || sizeof(Word) == 8);
  constexpr auto kOffset = static_cast<Word>(sizeof(Word) == 4 ? 0x811c9dc5U : 0xcbf29ce484222325U);
  constexpr auto kPrime = static_cast<Word>(sizeof(Word) == 4 ? 0x1000193U : 0x100000001b3U);
  Word hash = kOffset;
  for (const char letter : text) hash = (hash ^ static_cast<std::uint8_t>(letter)) * kPrime;
  return hash;
}

}  // namespace plumb
