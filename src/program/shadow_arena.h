// What each byte of an arena would hold during a run.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "ir/graph.h"

namespace plumb::inline program {

class ShadowArena {
 public:
  static constexpr TensorId kNothing = -1;
  static constexpr TensorId kScratch = -2;
  static constexpr TensorId kOtherState = -3;  // State that a run must not touch.

  // For a message, as in "tensor 7".
  static std::string name_of(TensorId tensor);

  // Bytes [position, position + size) of a tensor, at an address.
  struct Piece {
    TensorId tensor = kNothing;
    std::int64_t address = 0;
    std::int64_t position = 0;
    std::int64_t size = 0;
  };

  void write(const Piece& piece);
  void forget(const Piece& piece) { write({kNothing, piece.address, piece.address, piece.size}); }

  // What lies where the piece should, if it is not all there.
  [[nodiscard]] std::optional<TensorId> find_intruder(const Piece& piece) const;

  // Forgets the bytes that hold anything else in `other`.
  void keep_common(const ShadowArena& other);

 private:
  struct Content {
    TensorId tensor = kNothing;
    std::int64_t origin = 0;  // The address of the tensor's first byte, were it whole.

    bool operator==(const Content&) const = default;
  };

  // Each entry holds up to the next one's address.
  std::map<std::int64_t, Content> contents_ = {{0, {}}};
};

}  // namespace plumb::inline program
